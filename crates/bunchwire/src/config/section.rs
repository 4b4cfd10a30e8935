//! Which sections of a project's file concern us.

use super::keys::Home;

const PROFILE_PREFIX: &str = "PacketSimulationProfile.";
const EMULATION_VARIABLE_PREFIX: &str = "NetEmulation.";

/// Which of a key's sections a value was written in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// The parent class's, which loses to the key's own.
    Inherited,
    /// The key's own.
    Own,
    /// A named emulation profile, which counts only once it is chosen.
    Profile(String),
}

impl Scope {
    /// Equality, but for the case of a profile's name.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Profile(ours), Self::Profile(theirs)) => ours.eq_ignore_ascii_case(theirs),
            _ => self == other,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Section {
    Net(Home, Scope),
    /// Only its `NetEmulation.` variables are ours.
    ConsoleVariables,
    /// Rendering, physics, other net drivers and all the rest.
    Foreign,
}

impl Section {
    pub fn named(name: &str) -> Self {
        if let Some(profile) = strip_prefix_in_any_case(name, PROFILE_PREFIX) {
            return Self::Net(Home::Emulation, Scope::Profile(profile.into()));
        }
        if name.eq_ignore_ascii_case("ConsoleVariables") {
            return Self::ConsoleVariables;
        }
        let found = net_sections().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        found.map_or(Self::Foreign, |(_, home, scope)| Self::Net(home, scope))
    }

    /// Where a key of this section belongs and its plain name, unless it is none of our business.
    pub fn claim<'k>(&self, key: &'k str) -> Option<(Home, Scope, &'k str)> {
        match self {
            Self::Net(home, scope) => Some((*home, scope.clone(), key)),
            Self::ConsoleVariables => strip_prefix_in_any_case(key, EMULATION_VARIABLE_PREFIX)
                .map(|key| (Home::Emulation, Scope::Own, key)),
            Self::Foreign => None,
        }
    }
}

/// The net section that a foreign name is a slip for: a letter or two off, or in the wrong module.
pub(super) fn meant_by(name: &str) -> Option<&'static str> {
    let class = |name: &str| name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase();
    let written = class(name);
    net_sections().map(|(known, ..)| known).find(|known| {
        // Stricter than for keys, because other drivers' sections are meant and look much alike.
        let tolerance = (known.len() / 8).min(2);
        let slips = strsim::osa_distance(&name.to_ascii_lowercase(), &known.to_ascii_lowercase());
        slips <= tolerance || (known.starts_with('/') && class(known) == written)
    })
}

fn net_sections() -> impl Iterator<Item = (&'static str, Home, Scope)> {
    Home::ALL.into_iter().flat_map(|home| {
        let parent = home.parent_section().map(|name| (name, home, Scope::Inherited));
        [(home.section(), home, Scope::Own)].into_iter().chain(parent)
    })
}

fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
