//! The server's game takes values up to their limits, and past them.

use bunchwire::{Handle, Prop};

use super::game::Game;
use super::moves::Done;
use crate::classes::{LONGEST_LABEL, Unit};
use crate::model::{Entity, Key};
use crate::values::{Class, Fields, filler};

/// Either fits an actor, and both do not.
const GIANT_BYTES: usize = 600_000;
const GIANT_ITEMS: u32 = 125_000;

pub fn set_large_value(game: &mut Game<'_>) -> Done {
    let (key, unit) = pick_unit(game, |_| true)?;
    let bytes = 1000 + game.dice.below(5000);
    game.log.say(format_args!("set blob of {unit} to {bytes} bytes"));
    game.server[unit].blob = filler(game.dice.fresh(), bytes);
    record(game, key, unit, &[Unit::BLOB])
}

/// Fills the first unit's later property, and once more moves all that to an earlier one.
pub fn move_contents(game: &mut Game<'_>) -> Done {
    // Several giants would rightly overflow a connection.
    let moves = game.log.tally.count("move a giant's contents");
    let key = game.checker.model.existing().find(|&it| game.checker.model[it].class == Class::Unit);
    let key = key.filter(|_| game.plan.has_giant && moves < 2)?;
    let unit = game.server.handle::<Unit>(game.id(key))?;
    game.log.say(format_args!("move the contents of {unit}"));
    let Unit { items, blob, .. } = &mut game.server[unit];
    (*items, *blob) = match moves {
        0 => (Vec::new(), filler(game.dice.fresh(), GIANT_BYTES)),
        _ => ((0..GIANT_ITEMS).collect(), Vec::new()),
    };
    record(game, key, unit, &[Unit::ITEMS, Unit::BLOB])
}

/// Writes a label with `excess` bytes too many. Clients then keep the last one.
pub fn write_label(game: &mut Game<'_>, excess: usize) -> Done {
    let (key, unit) = pick_committed(game)?;
    let length = LONGEST_LABEL + excess;
    game.log.say(format_args!("write a label of {length} bytes on {unit}"));
    game.server[unit].label = format!("{:length$}", game.dice.fresh());
    if excess == 0 {
        return record(game, key, unit, &[Unit::LABEL]);
    }
    game.checker.model[key].past_limits |= 1 << Unit::LABEL.index();
    Some(Ok(true))
}

/// Clients get the greatest health that there is.
pub fn overheal(game: &mut Game<'_>) -> Done {
    let (key, unit) = pick_committed(game)?;
    game.log.say(format_args!("overheal {unit}"));
    game.server[unit].health = 100;
    let done = record(game, key, unit, &[Unit::HEALTH]);
    game.server[unit].health = 101;
    game.checker.model[key].past_limits |= 1 << Unit::HEALTH.index();
    done
}

/// A unit whose values the last flush took in, and the next will.
fn pick_committed(game: &mut Game<'_>) -> Option<(Key, Handle<Unit>)> {
    let frame = game.checker.model.frame;
    pick_unit(game, |it| {
        it.lag == 0
            && it.ended.is_none()
            && it.history.last().is_some_and(|last| last.frame < frame)
    })
}

fn pick_unit(
    game: &mut Game<'_>,
    is_wanted: impl Fn(&Entity) -> bool,
) -> Option<(Key, Handle<Unit>)> {
    let key = game.pick(|entity| entity.class == Class::Unit && is_wanted(entity))?;
    Some((key, game.server.handle(game.id(key))?))
}

fn record(game: &mut Game<'_>, key: Key, unit: Handle<Unit>, properties: &[Prop<Unit>]) -> Done {
    for index in properties.iter().map(|property| property.index()) {
        game.checker.model.set(key, index, game.server[unit].value(index));
    }
    game.checker.model.record(key);
    Some(Ok(true))
}
