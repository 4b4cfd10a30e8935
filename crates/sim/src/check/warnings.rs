//! The server warns once for each value that the game puts past a limit, and of nothing else.

use std::collections::BTreeSet;

use crate::Checked;
use crate::classes::Unit;
use crate::model::{Key, Model};

#[derive(Default)]
pub struct Warnings {
    /// How each of those that the last flush owes begins.
    owed: Vec<String>,
    /// The actors whose labels were too long at that flush.
    withheld: BTreeSet<Key>,
    has_clamped: bool,
}

impl Warnings {
    pub fn on_flush(&mut self, model: &Model) {
        let is_sent = |&&key: &&Key| model[key].ended.is_none_or(|(ended, _)| ended == model.frame);
        let past = |index: usize| {
            let keys = model.current.iter().filter(is_sent).copied();
            keys.filter(move |&key| model[key].past_limits >> index & 1 == 1)
        };
        let withheld: BTreeSet<_> = past(Unit::LABEL.index()).collect();
        let news = withheld.difference(&self.withheld);
        self.owed.extend(news.map(|&key| format!("label of {} ", model[key])));
        self.withheld = withheld;
        if past(Unit::HEALTH.index()).next().is_some() && !self.has_clamped {
            self.owed.push("health of Unit ".into());
            self.has_clamped = true;
        }
    }

    pub fn on_warning(&mut self, text: &str) -> Checked {
        let at = self.owed.iter().position(|start| text.starts_with(start));
        self.owed.remove(at.ok_or_else(|| format!("the server warned: {text}"))?);
        Ok(())
    }

    pub fn check(&self) -> Checked {
        ensure!(self.owed.is_empty(), "the server did not warn of {:?}", self.owed);
        Ok(())
    }
}
