//! The paths that a connection's NetGUIDs stand for.

use std::collections::BTreeMap;

use bunchwire::internals::wire::{BitReader, Export};

use crate::event::clip;
use crate::ledger::{Ledger, Place};
use crate::{Detail, EventKind, ExportedPath, Subject};

const PATH_CHARS: usize = 400;

struct Path {
    /// The object's own name.
    name: String,
    full: String,
}

#[derive(Default)]
pub(super) struct Paths(BTreeMap<u64, Path>);

impl Paths {
    /// Reads the exports at the start of a payload, unless they make no sense.
    pub fn read(
        &mut self,
        place: Place,
        payload: &mut BitReader<'_>,
        ledger: &mut Ledger<'_>,
    ) -> Option<()> {
        let before = payload.len();
        let exports = Export::read_all(payload).inspect_err(|malformed| {
            ledger.problem(Subject::Message, "their exports are not understood", malformed.0);
        });
        let exports = exports.ok()?;
        exports.iter().for_each(|export| self.learn(export, ledger));
        ledger.tell(place, EventKind::Export, before - payload.len(), &|| {
            let known = exports.iter().filter_map(|it| Some((it.guid, self.0.get(&it.guid)?)));
            known.fold(Detail::default(), |all, (guid, path)| {
                all.with(guid.to_string(), &*path.full)
            })
        });
        Some(())
    }

    fn learn(&mut self, export: &Export, ledger: &mut Ledger<'_>) {
        let Some(path) = &export.path else { return };
        let name = clip(path.name.clone(), PATH_CHARS);
        let mut full = name.clone();
        if let Some(outer) = &path.outer {
            self.learn(outer, ledger);
            let known = self.0.get(&outer.guid).map(|outer| outer.full.clone());
            let outer = known.unwrap_or_else(|| format!("#{}", outer.guid));
            full = clip(format!("{outer}.{name}"), PATH_CHARS);
        }
        let footprint = |path: &Path| 2 * (size_of::<Path>() + path.full.len()) + path.name.len();
        let path = Path { name, full };
        ledger.charge(footprint(&path));
        match self.0.insert(export.guid, path) {
            Some(old) => ledger.recharge(footprint(&old), 0),
            None => ledger.report.paths += 1,
        }
    }

    pub fn name(&self, guid: u64) -> Option<&str> {
        self.0.get(&guid).map(|path| path.name.as_str())
    }

    /// The name, or else the number.
    pub fn label(&self, guid: u64) -> String {
        self.name(guid).map_or_else(|| format!("#{guid}"), String::from)
    }

    pub fn all(&self) -> Vec<ExportedPath> {
        self.0.iter().map(|(&id, path)| ExportedPath { id, path: path.full.clone() }).collect()
    }
}
