//! Deciding which of the layers' values are in force.

use std::collections::BTreeMap;

use serde_json::Value;

use super::channels::{self, Element};
use super::ini::Op;
use super::keys::{CHANNEL_DEFINITIONS, EMULATION_PROFILE, Home, IniKey, KEYS, KeyKind};
use super::layers::{Assignment, Layer};
use super::section::Scope;
use super::{ConfigError, Emulation, Origin, Settings, value};
use crate::wording::quoted;

/// The outcome of all layers. It is complete even with an error, so that it can still be listed.
#[derive(Default)]
pub(super) struct Resolved {
    settings: Settings,
    profile: String,
    origins: BTreeMap<&'static str, Origin>,
    error: Option<ConfigError>,
    pub warnings: Vec<String>,
}

impl Resolved {
    pub fn of(layers: &[Layer]) -> Self {
        let mut resolved = Self::default();
        resolved.define_profiles(layers);
        let since_profile = resolved.choose_profile(layers);
        for key in KEYS {
            let layers = if key.home == Home::Emulation { since_profile } else { layers };
            let winner =
                winner(layers, key, &Scope::Own).or_else(|| winner(layers, key, &Scope::Inherited));
            if let (KeyKind::Scalar(_), Some(winner)) = (&key.kind, winner) {
                winner.store(&mut resolved.settings);
                resolved.origins.insert(key.name, winner.origin.clone());
            }
        }
        resolved.edit_channels(layers);
        resolved.warn_of_slow_keep_alive();
        resolved
    }

    pub fn into_settings(self) -> Result<Settings, ConfigError> {
        self.error.map_or(Ok(self.settings), Err)
    }

    pub fn value_of(&mut self, key: &IniKey) -> Value {
        match key.kind {
            KeyKind::Scalar(field) => field(&mut self.settings).get(),
            KeyKind::Channels => channels::to_json(&self.settings.channel_definitions),
            KeyKind::Profile => self.profile.as_str().into(),
        }
    }

    pub fn origin_of(&self, key: &str) -> Origin {
        self.origins.get(key).cloned().unwrap_or(Origin::Default)
    }

    fn define_profiles(&mut self, layers: &[Layer]) {
        let profiles = &mut self.settings.emulation_profiles;
        for Assignment { scope, .. } in assignments(layers) {
            let Scope::Profile(name) = scope else { continue };
            if profiles.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
                continue;
            }
            // A section with a built-in profile's name changes only what it mentions.
            let emulation = Emulation::profile(name, &[]).unwrap_or_default();
            let mut settings = Settings { emulation, ..Settings::default() };
            for winner in Home::Emulation.keys().filter_map(|key| winner(layers, key, scope)) {
                winner.store(&mut settings);
            }
            profiles.push((name.clone(), settings.emulation));
        }
    }

    /// A profile replaces what earlier layers emulate. Returns the layers that can refine it.
    fn choose_profile<'a>(&mut self, layers: &'a [Layer]) -> &'a [Layer] {
        let key = KEYS.iter().find(|key| key.name == EMULATION_PROFILE);
        let Some(choice) = key.and_then(|key| winner(layers, key, &Scope::Own)) else {
            return layers;
        };
        self.profile = choice.text();
        match Emulation::profile(&self.profile, &self.settings.emulation_profiles) {
            Ok(emulation) => self.settings.emulation = emulation,
            Err(problem) => self.fail(EMULATION_PROFILE, &choice.origin, problem),
        }
        self.origins.extend(Home::Emulation.keys().map(|key| (key.name, choice.origin.clone())));
        let holds_choice =
            |layer: &Layer| layer.assignments.iter().any(|it| std::ptr::eq(it, choice));
        &layers[layers.iter().position(holds_choice).unwrap_or(0)..]
    }

    /// Starts from the stock kinds, as a project's file starts from the engine's.
    fn edit_channels(&mut self, layers: &[Layer]) {
        let mut kinds: Vec<_> = Element::stock().map(|kind| (kind, &Origin::Default)).collect();
        let mut keyed_by_name = false;
        let edits = [&Scope::Inherited, &Scope::Own]
            .into_iter()
            .flat_map(|scope| statements(layers, CHANNEL_DEFINITIONS, scope));
        for Assignment { op, value, origin, .. } in edits {
            self.origins.insert(CHANNEL_DEFINITIONS, origin.clone());
            match (*op, Element::parse(value)) {
                (Op::Clear, _) => kinds.clear(),
                (Op::KeyBy, _) => keyed_by_name = true,
                (_, Err(problem)) => self.fail(CHANNEL_DEFINITIONS, origin, problem),
                (op, Ok(kind)) => {
                    if keyed_by_name && matches!(op, Op::Add | Op::AddUnique) {
                        kinds.retain(|(old, _)| !old.has_name_of(&kind));
                    }
                    let name = quoted(&kind.definition.name);
                    if !op.apply(&mut kinds, (kind, origin), |old, new| old.0.matches(&new.0)) {
                        self.warnings.push(format!(
                            "{origin}: {CHANNEL_DEFINITIONS}: this line about {name} changes \
                             nothing: `-` needs every field to match, and [N] an existing place"
                        ));
                    }
                }
            }
        }
        self.settings.channel_definitions =
            kinds.iter().map(|(kind, _)| kind.definition.clone()).collect();
        if let Err((position, problem)) = channels::check(&self.settings.channel_definitions) {
            let at_fault = position.map(|at| kinds[at].1).filter(|it| **it != Origin::Default);
            let origin = at_fault.cloned().unwrap_or_else(|| self.origin_of(CHANNEL_DEFINITIONS));
            self.fail(CHANNEL_DEFINITIONS, &origin, problem);
        }
    }

    fn warn_of_slow_keep_alive(&mut self) {
        let Settings { keep_alive_time, connection_timeout, no_timeouts, .. } = self.settings;
        if keep_alive_time >= connection_timeout && !no_timeouts {
            self.warnings.push(format!(
                "KeepAliveTime ({}) is not below ConnectionTimeout ({}), so a quiet connection \
                 times out: lower the first or raise the second",
                self.origin_of("KeepAliveTime"),
                self.origin_of("ConnectionTimeout"),
            ));
        }
    }

    fn fail(&mut self, key: &'static str, origin: &Origin, problem: String) {
        self.error.get_or_insert_with(|| ConfigError::of_key(key, problem).at(origin));
    }
}

impl Assignment {
    fn store(&self, settings: &mut Settings) {
        if let KeyKind::Scalar(field) = self.key.kind {
            field(settings).set(&self.value).expect("checked when its layer was read");
        }
    }

    fn text(&self) -> String {
        value::text(&self.value).unwrap_or_default()
    }
}

fn assignments(layers: &[Layer]) -> impl Iterator<Item = &Assignment> {
    layers.iter().flat_map(|layer| &layer.assignments)
}

fn statements<'a>(
    layers: &'a [Layer],
    key: &str,
    scope: &Scope,
) -> impl Iterator<Item = &'a Assignment> {
    assignments(layers).filter(move |it| it.key.name == key && it.scope.is(scope))
}

/// The statement that gives a single-valued key its value in one section.
fn winner<'a>(layers: &'a [Layer], key: &IniKey, scope: &Scope) -> Option<&'a Assignment> {
    statements(layers, key.name, scope).fold(None, |winner, next| match next.op {
        Op::Clear => None,
        Op::Remove => winner.filter(|old| !old.text().eq_ignore_ascii_case(&next.text())),
        _ => Some(next),
    })
}
