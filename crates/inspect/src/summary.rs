//! The report's last step: applying the filter, and adding up by class, actor and property.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::payload::Reader;
use crate::{ActorUsage, ClassUsage, Filter, Life, PropertyUsage, Report};

/// The class of an actor whose spawn is not in the capture.
pub(crate) const UNKNOWN_CLASS: &str = "(unknown)";

pub(crate) fn complete(mut report: Report, readers: &[Reader], filter: &Filter) -> Report {
    let is_in_time = |first: f64, last: f64| first < filter.time.end && last >= filter.time.start;
    let connections = &mut report.connections;
    report.channels.retain(|life| {
        let connection = &connections[life.connection - 1];
        filter.admits_connection(connection)
            && filter.admits_life(Some(life))
            && is_in_time(life.first_seen, life.pooled.unwrap_or(connection.last_seen))
    });
    (report.actors, report.properties) = add_up(&report, readers);
    report.classes = by_class(&report.actors);

    let connections = &mut report.connections;
    connections
        .retain(|it| filter.admits_connection(it) && is_in_time(it.first_seen, it.last_seen));
    connections.iter_mut().for_each(|it| it.exports = readers[it.number - 1].exports());
    report.problems.sort_by_key(|problem| (problem.subject as u8, Reverse(problem.count)));
    report
}

fn add_up(report: &Report, readers: &[Reader]) -> (Vec<ActorUsage>, Vec<PropertyUsage>) {
    let (mut actors, mut properties) = (BTreeMap::new(), BTreeMap::new());
    for life in report.channels.iter().filter(|life| !life.parts.is_empty()) {
        let (at, class) = (life.connection - 1, life.class.as_deref().unwrap_or(UNKNOWN_CLASS));
        // A server's NetGUIDs are the same on all its connections.
        let key = (report.connections[at].server, life.actor.ok_or(life.id), class);
        actors.entry(key).or_insert_with(|| ActorUsage::of(life, class)).add(life);
        for &(part, count, bits) in &life.parts {
            let usage: &mut PropertyUsage =
                properties.entry((class, readers[at].name_of(part, class))).or_default();
            usage.count += count;
            usage.bits.add(bits);
        }
    }
    let named = |((class, property), usage): ((&str, _), _)| PropertyUsage {
        class: class.into(),
        property,
        ..usage
    };
    let mut actors = Vec::from_iter(actors.into_values());
    let mut properties = Vec::from_iter(properties.into_iter().map(named));
    actors.sort_by_key(|usage| Reverse(usage.bits.total()));
    properties.sort_by_key(|usage| Reverse(usage.bits.total()));
    (actors, properties)
}

impl ActorUsage {
    fn of(life: &Life, class: &str) -> Self {
        Self { id: life.actor, class: class.into(), name: life.name.clone(), ..Self::default() }
    }

    fn add(&mut self, life: &Life) {
        self.channels += 1;
        self.updates += life.updates;
        self.calls += life.calls;
        life.parts.iter().for_each(|&(.., bits)| self.bits.add(bits));
    }
}

fn by_class(actors: &[ActorUsage]) -> Vec<ClassUsage> {
    let mut classes = BTreeMap::new();
    for actor in actors {
        let new = || ClassUsage { class: actor.class.clone(), ..ClassUsage::default() };
        let usage = classes.entry(&actor.class).or_insert_with(new);
        usage.actors += 1;
        usage.updates += actor.updates;
        usage.calls += actor.calls;
        usage.bits.add(actor.bits);
    }
    let mut classes = Vec::from_iter(classes.into_values());
    classes.sort_by_key(|usage| Reverse(usage.bits.total()));
    classes
}
