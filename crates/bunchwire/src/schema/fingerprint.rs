//! The number by which two ends tell whether they have the same schema.

use ring::digest::{SHA256, digest};

use super::{Class, Level};

/// Hashes all that decides what bits mean. Tuning is left out, so that a server can change a
/// priority or a cull distance without turning its clients away.
///
/// What is hashed is JSON without floats, which is the same text on every platform.
pub(super) fn fingerprint(classes: &[Class], levels: &[Level]) -> u32 {
    // Only if there are any, since stored captures name their schemas by hashes that had none.
    let oriented = classes.iter().filter_map(|it| Some((&it.name, it.orientation?, it.y_up)));
    let oriented = Vec::from_iter(oriented);
    let classes = Vec::from_iter(classes.iter().map(|class| {
        let rpcs = class.rpcs.iter().map(|f| (&f.name, &f.args, f.target, f.reliable));
        (&class.name, &class.properties, class.position, Vec::from_iter(rpcs))
    }));
    let levels = Vec::from_iter(levels.iter().map(|level| (level.name(), level.placed())));
    let text = match oriented.is_empty() {
        true => serde_json::to_vec(&(classes, levels)),
        false => serde_json::to_vec(&(classes, levels, oriented)),
    };
    let text = text.expect("descriptions are plain data");
    digest(&SHA256, &text).as_ref()[..4].iter().fold(0, |hash, &byte| hash << 8 | u32::from(byte))
}
