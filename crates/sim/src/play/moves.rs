//! What the server's game can do.

use std::time::Duration;

use bunchwire::schema::Has;
use bunchwire::{ActorId, CallError, Dormancy, EndReason, Keep, Relevancy, Viewpoint, World};

use super::game::{Game, accepted};
use super::plan::LOWEST_FREQUENCY;
use super::{Move, can, limits};
use crate::Checked;
use crate::check::Route;
use crate::classes::{Letter, MAPS, Murmur, Part, Rock, Shout, Tell, Unit, Whisper};
use crate::model::{End, Key, Presence};
use crate::values::{Class, position_of, random_place};

/// `None` or `false` if there was nothing to do it to.
pub type Done = Option<Checked<bool>>;

type Act = fn(&mut Game<'_>) -> Done;

pub const MOVES: &[Move<Act>] = &[
    can("spawn", 40, spawn),
    can("add a sub-object", 16, spawn_sub_object),
    can("destroy", 24, |game| game.pick(|_| true).and_then(|key| destroy(game, key))),
    can("tear off", 5, |game| {
        game.pick(|entity| entity.ended.is_none()).and_then(|key| tear_off(game, key))
    }),
    can("move", 60, move_actor),
    can("change properties", 160, change),
    can("set a large value", 2, limits::set_large_value),
    can("move a giant's contents", 10, limits::move_contents),
    can("write a label up to its limit", 3, |game| limits::write_label(game, 0)),
    can("write a label past its limit", 3, |game| limits::write_label(game, 1)),
    can("set a number past its range", 1, limits::overheal),
    can("change owner", 24, set_owner),
    can("possess", 8, possess),
    can("unpossess", 2, unpossess),
    can("attach or detach", 12, attach),
    can("rule: distance", 8, |game| {
        let radius = game.dice.one_of([20.0, 64.0, 100.0, 150.0]);
        set_rule(game, Relevancy::Within(radius))
    }),
    can("rule: always", 4, |game| set_rule(game, Relevancy::Always)),
    can("rule: owner only", 3, |game| set_rule(game, Relevancy::OwnerOnly)),
    can("rule: as owner", 3, |game| set_rule(game, Relevancy::WithOwner)),
    can("rule: group", 3, |game| {
        let group = game.dice.below(3) as u32;
        set_rule(game, Relevancy::Group(group))
    }),
    can("rule: with another", 3, |game| {
        let leader = game.pick_root()?;
        set_rule(game, Relevancy::With(game.id(leader)))
    }),
    can("apply the game's test", 5, set_tested),
    can("change the game's test", 4, change_weather),
    can("hide", 10, |game| set_hidden_from(game, true)),
    can("unhide", 14, |game| set_hidden_from(game, false)),
    can("set a viewpoint", 8, set_viewpoint),
    can("set groups", 6, set_groups),
    can("switch a custom condition", 10, switch_condition),
    can("reveal or conceal", 12, set_revealed_to),
    can("dormancy: all", 14, |game| set_dormancy(game, Dormancy::All)),
    can("dormancy: for some", 6, |game| {
        let players = game.dice.some_of(game.checker.model.players.iter().map(|it| it.id));
        set_dormancy(game, Dormancy::For(players))
    }),
    can("dormancy: awake", 10, |game| set_dormancy(game, Dormancy::Awake)),
    can("dormancy: flush", 14, |game| {
        let key = game.pick(|entity| entity.dormancy != Dormancy::Awake)?;
        Some(game.flush_dormancy(key))
    }),
    can("set a priority", 4, set_priority),
    can("set a priority for one player", 3, set_priority_for),
    can("set a view direction", 2, set_view_direction),
    can("set an update frequency", 3, set_frequency),
    can("call the owner", 30, |game| {
        let key = game.pick(|entity| entity.owner.or(entity.parent).is_some())?;
        call(game, key, false)
    }),
    can("multicast", 40, |game| game.pick(|_| true).and_then(|key| call(game, key, true))),
    can("multicast and then end", 10, last_words),
    can("keep only the pawn", 2, keep_only_pawn),
    can("kick", 1, kick),
    can("travel", 1, travel),
    can("multicast on a level actor and then travel", 1, |game| {
        let key = game.pick(|entity| entity.is_placed)?;
        Some(call(game, key, true)?.and_then(|_| travel(game).unwrap_or(Ok(false))))
    }),
    can("travel and give all players pawns", 1, |game| {
        Some(travel(game)?.and_then(|_| {
            let players: Vec<_> = game.server.players().map(|player| player.id).collect();
            players.into_iter().try_for_each(|player| game.give_pawn(player)).map(|()| true)
        }))
    }),
];

fn spawn(game: &mut Game<'_>) -> Done {
    let class = game.dice.one_of([Class::Unit, Class::Rock]);
    has_room(game).then(|| game.spawn(class, None).map(|_| true))
}

fn has_room(game: &Game<'_>) -> bool {
    game.checker.model.current.len() < game.plan.actors + 3 * game.checker.model.players.len()
}

fn spawn_sub_object(game: &mut Game<'_>) -> Done {
    let parent = game.pick(|entity| entity.parent.is_none() && entity.ended.is_none())?;
    has_room(game).then(|| game.spawn(Class::Part, Some(parent)).map(|_| true))
}

fn destroy(game: &mut Game<'_>, key: Key) -> Done {
    let model = &mut game.checker.model;
    if model.current.len() < game.plan.actors / 2 + 2 * model.players.len() {
        return None;
    }
    game.log.say(format_args!("destroy {}", model[key]));
    model.destroy(End::Destroyed, |_, other| other == key);
    let existed = game.server.destroy(model[key].id);
    Some(if existed { Ok(true) } else { Err(format!("the server has lost {}", model[key])) })
}

fn tear_off(game: &mut Game<'_>, key: Key) -> Done {
    game.log.say(format_args!("tear off {}", game.id(key)));
    game.checker.model.tear_off(key);
    Some(accepted(game.server.tear_off(game.checker.model[key].id)))
}

fn move_actor(game: &mut Game<'_>) -> Done {
    let key = game.pick(|entity| entity.parent.is_none() && !entity.is_quiet)?;
    Some(game.change(key, &[0, 2]).map(|()| true))
}

fn change(game: &mut Game<'_>) -> Done {
    let key = game.pick(|entity| !entity.is_quiet)?;
    let count = game.checker.model[key].values.len();
    let indices: Vec<_> =
        (0..game.dice.one_of([1, 2, 6])).map(|_| game.dice.below(count)).collect();
    Some(game.change(key, &indices).map(|()| true))
}

/// Tells the model of an operation, unless the server found that it would make a circle.
fn mirror(result: Result<(), bunchwire::WorldError>, in_model: impl FnOnce()) -> Done {
    Some(accepted(result).inspect(|&is_done| is_done.then(in_model).unwrap_or_default()))
}

fn set_owner(game: &mut Game<'_>) -> Done {
    let key = game.pick_root()?;
    let owner = match game.dice.below(5) {
        0 => None,
        1 => game.pick_root(),
        _ => game.pick_player().map(|player| player.controller),
    };
    let (id, owner_id) = (game.id(key), owner.map(|owner| game.id(owner)));
    game.log.say(format_args!("give {id} to {owner_id:?}"));
    mirror(game.server.set_owner(id, owner_id), || game.checker.model.set_owner(key, owner))
}

fn possess(game: &mut Game<'_>) -> Done {
    let (player, pawn) = (game.pick_player_id()?, game.pick_root()?);
    let id = game.id(pawn);
    game.log.say(format_args!("{player:?} possesses {id}"));
    mirror(game.server.possess(player, id), || game.checker.model.possess(player, Some(pawn)))
}

fn unpossess(game: &mut Game<'_>) -> Done {
    let player = game.pick_player_id()?;
    game.log.say(format_args!("{player:?} leaves its pawn"));
    mirror(game.server.unpossess(player), || game.checker.model.possess(player, None))
}

fn attach(game: &mut Game<'_>) -> Done {
    let (key, to) = if game.dice.chance(0.3) {
        (game.pick(|entity| entity.attached_to.is_some())?, None)
    } else {
        (game.pick_root()?, game.pick_root())
    };
    let (id, to_id) = (game.id(key), to.map(|to| game.id(to)));
    game.log.say(format_args!("attach {id} to {to_id:?}"));
    mirror(game.server.attach(id, to_id), || game.checker.model.attach(key, to))
}

fn set_rule(game: &mut Game<'_>, rule: Relevancy) -> Done {
    let key = game.pick_root()?;
    let (id, model) = (game.id(key), &mut game.checker.model);
    game.log.say(format_args!("the rule of {id} is {rule:?}"));
    mirror(game.server.set_relevancy(id, rule), || {
        (model[key].rule, model.relinked) = (rule, model.frame)
    })
}

fn set_tested(game: &mut Game<'_>) -> Done {
    let key = game.pick(|_| true)?;
    let entity = &mut game.checker.model[key];
    entity.is_tested ^= true;
    game.log.say(format_args!("{entity} is tested: {}", entity.is_tested));
    Some(accepted(game.server.set_tested(entity.id, entity.is_tested)))
}

fn change_weather(game: &mut Game<'_>) -> Done {
    game.checker.model.weather += 1;
    game.log.say(format_args!("the game's test changes to {}", game.checker.model.weather));
    Some(Ok(true))
}

fn set_hidden_from(game: &mut Game<'_>, hidden: bool) -> Done {
    let player = game.pick_player_id()?;
    let key = game.pick(|entity| entity.hidden_from.contains(&player) != hidden)?;
    let entity = &mut game.checker.model[key];
    entity.hidden_from.retain(|&other| other != player);
    entity.hidden_from.extend(hidden.then_some(player));
    game.log.say(format_args!("{entity} is hidden from {player:?}: {hidden}"));
    Some(accepted(game.server.set_hidden_from(entity.id, player, hidden)))
}

fn set_viewpoint(game: &mut Game<'_>) -> Done {
    let player = game.pick_player_id()?;
    let viewpoint = match game.dice.below(4) {
        0 => Viewpoint::Actor(game.pick_root().map(|key| game.id(key))?),
        1 => Viewpoint::At(position_of(random_place(game.dice))),
        _ => Viewpoint::Pawn,
    };
    game.checker.model.player_mut(player)?.viewpoint = viewpoint;
    game.log.say(format_args!("{player:?} looks from {viewpoint:?}"));
    Some(accepted(game.server.set_viewpoint(player, viewpoint)))
}

fn set_groups(game: &mut Game<'_>) -> Done {
    let (player, groups) = (game.pick_player_id()?, game.dice.some_of(0..3));
    game.checker.model.player_mut(player)?.groups.clone_from(&groups);
    game.log.say(format_args!("{player:?} is in groups {groups:?}"));
    Some(accepted(game.server.set_groups(player, groups)))
}

fn switch_condition(game: &mut Game<'_>) -> Done {
    let key = game.pick(|entity| entity.class == Class::Unit)?;
    let (property, entity) =
        (game.dice.one_of([Unit::LAMP, Unit::SIGN]), &mut game.checker.model[key]);
    entity.switched_off ^= 1 << property.index();
    let is_on = entity.switched_off >> property.index() & 1 == 0;
    game.log.say(format_args!("property {} of {entity} is on: {is_on}", property.index()));
    let unit = game.server.handle(entity.id)?;
    Some(accepted(game.server.set_custom_condition(unit, property, is_on)))
}

fn set_revealed_to(game: &mut Game<'_>) -> Done {
    let (player, key) = (game.pick_player_id()?, game.pick(|entity| entity.class == Class::Unit)?);
    let (property, entity) =
        (game.dice.one_of([Unit::LOOT, Unit::CHEST]), &mut game.checker.model[key]);
    let pair = (player, 1 << property.index());
    let is_revealed = !entity.revealed.contains(&pair);
    entity.revealed.retain(|&other| other != pair);
    entity.revealed.extend(is_revealed.then_some(pair));
    game.log.say(format_args!(
        "{player:?} sees property {} of {entity}: {is_revealed}",
        property.index()
    ));
    let unit = game.server.handle(entity.id)?;
    Some(accepted(game.server.set_revealed_to(unit, property, player, is_revealed)))
}

fn set_dormancy(game: &mut Game<'_>, dormancy: Dormancy) -> Done {
    let key = game.pick(|entity| entity.parent.is_none() && entity.dormancy != dormancy)?;
    let entity = &mut game.checker.model[key];
    game.log.say(format_args!("the dormancy of {entity} is {dormancy:?}"));
    entity.dormancy = dormancy.clone();
    Some(accepted(game.server.set_dormancy(entity.id, dormancy)))
}

fn set_priority(game: &mut Game<'_>) -> Done {
    let (key, priority) = (game.pick(|_| true)?, game.dice.one_of([0.05, 1.0, 20.0]));
    Some(accepted(game.server.set_priority(game.checker.model[key].id, priority)))
}

fn set_priority_for(game: &mut Game<'_>) -> Done {
    let (key, player) = (game.pick(|_| true)?, game.pick_player_id()?);
    let priority = game.dice.one_of([None, Some(0.05), Some(20.0)]);
    Some(accepted(game.server.set_priority_for(game.checker.model[key].id, player, priority)))
}

fn set_view_direction(game: &mut Game<'_>) -> Done {
    let player = game.pick_player_id()?;
    let direction = game.dice.one_of([None, Some([1.0, 0.0, 0.0]), Some([0.0, -1.0, 0.0])]);
    Some(accepted(game.server.set_view_direction(player, direction)))
}

fn set_frequency(game: &mut Game<'_>) -> Done {
    let key = game.pick(|entity| entity.past_limits == 0)?;
    let frequency = game.dice.one_of([None, Some(LOWEST_FREQUENCY as f32), Some(12.0)]);
    game.checker.model[key].lag = game.plan.lag;
    game.log.say(format_args!("the update frequency of {} is {frequency:?}", game.id(key)));
    Some(accepted(game.server.set_update_frequency(game.checker.model[key].id, frequency)))
}

/// Ends an actor while its calls are on their way.
fn last_words(game: &mut Game<'_>) -> Done {
    let wants_part = game.dice.chance(0.5);
    let key =
        game.pick(|entity| entity.ended.is_none() && entity.parent.is_some() == wants_part)?;
    match call(game, key, true)? {
        Ok(_) if game.dice.chance(0.2) => tear_off(game, key),
        Ok(_) => destroy(game, key),
        broken => Some(broken),
    }
}

fn call(game: &mut Game<'_>, key: Key, is_multicast: bool) -> Done {
    let (about, bytes) = (game.pick_reference(), letter_bytes(game.dice));
    let (letter, is_reliable) = (game.checker.letter(about, bytes), game.dice.chance(0.7));
    let (entity, kind) = (&game.checker.model[key], (is_multicast, is_reliable));
    let result = match entity.class {
        Class::Unit => call_as::<Unit>(game.server, entity.id, kind, letter.clone()),
        Class::Rock => call_as::<Rock>(game.server, entity.id, kind, letter.clone()),
        _ => call_as::<Part>(game.server, entity.id, kind, letter.clone()),
    };
    let route =
        if is_multicast { Some(Route::Multicast) } else { game.checker.route_to_owner(key) };
    game.log.say(format_args!(
        "call {} on {entity}, {route:?}, reliable: {is_reliable}",
        letter.serial
    ));
    Some(match (route.filter(|_| entity.ended.is_none()), result) {
        (Some(route), Ok(())) => {
            game.checker.on_sent(key, route, is_reliable, letter);
            Ok(true)
        }
        (None, Err(_)) => Ok(false),
        (route, result) => Err(format!("a call on {entity} for {route:?} gave {result:?}")),
    })
}

/// Mostly small, and sometimes more than a packet.
pub fn letter_bytes(dice: &mut crate::dice::Dice) -> usize {
    if dice.chance(0.03) { 900 + dice.below(2000) } else { dice.below(12) }
}

fn call_as<T: Has<Tell> + Has<Whisper> + Has<Shout> + Has<Murmur>>(
    world: &mut World,
    id: ActorId,
    (is_multicast, is_reliable): (bool, bool),
    letter: Letter,
) -> Result<(), CallError> {
    let actor = world.handle::<T>(id).ok_or(CallError::NoSuchActor(id))?;
    match (is_multicast, is_reliable) {
        (true, true) => world.call(actor, Shout(letter)),
        (true, false) => world.call(actor, Murmur(letter)),
        (false, true) => world.call(actor, Tell(letter)),
        (false, false) => world.call(actor, Whisper(letter)),
    }
}

fn keep_only_pawn(game: &mut Game<'_>) -> Done {
    let id = game.pick_player().filter(|player| player.session().is_some())?.id;
    let (window, envelope) = (Duration::from_secs(3), game.plan.setup.settings.envelope);
    let player = game.checker.model.player_mut(id).filter(|it| !it.is_kicked)?;
    player.keeps_only_pawn = true;
    player.window =
        if game.plan.identity.finds_players(envelope) { window } else { Duration::ZERO };
    game.log.say(format_args!("only the pawn of {id:?} is to be kept"));
    Some(accepted(game.server.set_keep(id, Keep::Pawn(window))))
}

fn kick(game: &mut Game<'_>) -> Done {
    let player = game.pick_player().filter(|it| it.session().is_some() || it.is_kept())?;
    let (id, session) = (player.id, player.session().filter(|_| !player.is_child));
    match session {
        Some(session) => game.checker.sessions[session].expect_end(EndReason::Kicked),
        None => game.checker.unseat(id, Presence::Dismissed),
    }
    let player = game.checker.model.player_mut(id)?;
    (player.window, player.is_kicked) = (Duration::ZERO, true);
    game.log.say(format_args!("kick {id:?}"));
    Some(accepted(game.server.kick(id, "simulated")))
}

fn travel(game: &mut Game<'_>) -> Done {
    let keep: Vec<Key> = game.dice.some_of(game.checker.model.existing());
    let (map, _) = game.dice.one_of(MAPS);
    Some(game.travel(map, &keep).map(|()| true))
}
