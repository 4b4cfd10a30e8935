//! Lists and maps: patches, and the notices about their items.

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::ItemChange;
use bunchwire::schema::Prop;

use crate::game::*;

/// The notices of one change event: `+`, `~` or `-`, with a map's key or a list's index.
type Notices = Vec<(char, u32)>;

fn watch_items<T: Actor>(
    bed: &mut Testbed,
    actor: Handle<T>,
    property: Prop<T>,
) -> Rc<RefCell<Vec<Notices>>> {
    let notice = |change| {
        let (sign, item) = match change {
            ItemChange::Added(item) => ('+', item),
            ItemChange::Changed(item) => ('~', item),
            ItemChange::Removed(item) => ('-', item),
        };
        (sign, item.key().unwrap_or(item.index() as u32))
    };
    watch(bed, move |client, event| {
        matches!(event, ClientEvent::Changed(it) if it.actor == actor && it.includes(property))
            .then(|| client.item_changes(actor, property).into_iter().map(notice).collect())
    })
}

fn holding(items: impl IntoIterator<Item = i32>) -> Crate {
    Crate { items: items.into_iter().collect(), ..Crate::default() }
}

fn stocked(keys: impl IntoIterator<Item = u32>) -> Shelf {
    Shelf { stock: keys.into_iter().map(|key| (key, key)).collect(), ..Shelf::default() }
}

#[test]
fn an_item_appended_while_hidden_is_there_once() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, holding([1]));
    set_hidden_from(&mut bed, actor, ann, true);
    bed.step();
    assert!(!bed[ann].contains(actor));
    bed.server[actor].items.push(2);
    set_hidden_from(&mut bed, actor, ann, false);
    bed.settle();
    assert_eq!(bed[ann][actor].items, [1, 2]);
}

#[test]
fn an_item_appended_at_a_join_and_then_edited_is_never_a_missing_index() {
    let mut bed = bed();
    let actor = place(&mut bed, holding([1]));
    bed.on_server_event(move |server, event| {
        if let ServerEvent::Joined { .. } = event {
            server[actor].items.push(2);
        }
    });
    let notices = watch_items(&mut bed, actor, Crate::ITEMS);
    bed.network.set_all(laggy(0.5));
    let ann = bed.add_client("Ann");
    bed.open(ann, "");
    bed.run_until(|bed| bed.server[actor].items.len() == 2);
    bed.server[actor].items[1] = 3;
    assert!(!bed[ann].contains(actor));
    bed.run(seconds(3.0));
    assert_eq!(bed[ann][actor].items, [1, 3]);
    assert_eq!(notices.take(), [[('~', 1)]]);
}

#[test]
fn replacing_every_item_in_one_tick_leaves_exactly_the_new_ones() {
    let (mut bed, ann) = solo(bed());
    let (list, map) = (place(&mut bed, holding([1, 2, 3])), place(&mut bed, stocked([1, 2, 3])));
    (bed.server[list], bed.server[map]) = (holding([4, 5, 6]), stocked([4, 5, 6]));
    bed.settle();
    assert_eq!((&bed[ann][list], &bed[ann][map]), (&holding([4, 5, 6]), &stocked([4, 5, 6])));
}

#[test]
fn removing_the_head_gives_one_removal_and_no_other_notice() {
    let (mut bed, _) = solo(bed());
    let (list, map) = (place(&mut bed, holding([7, 8, 9])), place(&mut bed, stocked([7, 8, 9])));
    let notices = watch_items(&mut bed, map, Shelf::STOCK);
    bed.server[map].stock.remove(&7);
    bed.settle();
    assert_eq!(notices.take(), [[('-', 7)]]);

    let notices = watch_items(&mut bed, list, Crate::ITEMS);
    bed.server[list].items.remove(0);
    bed.settle();
    assert_eq!(notices.take(), [[('-', 0)]]);
}

#[test]
fn a_revealed_item_and_another_actors_change_arrive_from_one_tick() {
    // An item that can be withheld is a reference to an actor that can be hidden.
    let (mut bed, ann) = solo(bed());
    let items = [1, 2, 3].map(|charge| place(&mut bed, Gadget { charge }));
    let links = items.map(|item| Some(item.id()));
    set_hidden_from(&mut bed, items[1], ann, true);
    let shelf = place(&mut bed, Shelf { links: links.into(), ..Shelf::default() });
    let other = place(&mut bed, Crate::default());
    assert_eq!(bed[ann][shelf].links, [links[0], None, links[2]]);

    bed.server[shelf].links.remove(0);
    set_hidden_from(&mut bed, items[1], ann, false);
    bed.server[other].health = 1;
    bed.step();
    assert_eq!(bed[ann][shelf].links, links[1..]);
    assert_eq!((bed[ann][items[1]].charge, bed[ann][other].health), (2, 1));
}

#[test]
fn a_few_edits_of_a_long_list_send_and_report_only_those() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, holding(0..5000));
    let notices = watch_items(&mut bed, actor, Crate::ITEMS);
    let bits = payload_bits(&mut bed, ann, |bed| {
        let items = &mut bed.server[actor].items;
        items.push(-1);
        items[3000] = -2;
        items.remove(10);
    });
    assert!(bits < 200, "{bits} bits");
    assert_eq!(bed[ann][actor], bed.server[actor]);
    assert_eq!(notices.take(), [[('-', 10), ('~', 2999), ('+', 4999)]]);
}

#[test]
fn a_few_edits_of_a_large_map_send_and_report_only_those() {
    let (mut bed, ann) = solo(bed());
    let actor = place(&mut bed, stocked(0..2000));
    let notices = watch_items(&mut bed, actor, Shelf::STOCK);
    let bits = payload_bits(&mut bed, ann, |bed| {
        let stock = &mut bed.server[actor].stock;
        stock.remove(&10);
        stock.extend([(1500, 0), (9000, 0)]);
    });
    assert!(bits < 260, "{bits} bits");
    assert_eq!(bed[ann][actor], bed.server[actor]);
    assert_eq!(notices.take(), [[('-', 10), ('~', 1500), ('+', 9000)]]);
}

#[test]
fn clients_at_different_versions_each_see_only_lists_that_the_server_had() {
    let (mut bed, ann, bob) = duo(bed());
    let actor = place(&mut bed, holding(0..50));
    let values = watch_values(&mut bed, actor);
    bed.network.set_link(ann, rough());
    bed.network.set_link(bob, laggy(0.2));
    for tick in 1..=200 {
        bed.server[actor] = holding(tick..tick + 50);
        bed.step();
    }
    bed.settle();
    let values = values.take();
    assert!((20..200).contains(&values.len()), "{} callbacks", values.len());
    values.iter().for_each(|it| assert_eq!(*it, holding(it.items[0]..it.items[0] + 50)));
    assert_eq!([&bed[ann][actor], &bed[bob][actor]], [&holding(200..250); 2]);
}
