//! Channels of a game's own kinds.

use ChannelEvent::{Closed, Opened, Received};

use crate::support::*;

const KINDS: &str = "
[/Script/Engine.NetDriver]
+ChannelDefinitions=(ChannelName=Chat, bServerOpen=true, bClientOpen=true)
+ChannelDefinitions=(ChannelName=News, StaticChannelIndex=5, bServerOpen=true)
+ChannelDefinitions=(ChannelName=Report, bClientOpen=true)
";

fn joined(ini: &str) -> (Testbed, Peer, PlayerId) {
    let mut bed = bed_from(setup_from_ini(ini));
    let ann = join(&mut bed, "Ann");
    let player = bed.player(ann);
    (bed, ann, player)
}

fn on_server(bed: &mut Testbed) -> (Vec<ChannelId>, Vec<ChannelEvent>) {
    let own = |event| match event {
        ServerEvent::Channel { channel, event, .. } => Some((channel, event)),
        _ => None,
    };
    bed.server_events().into_iter().filter_map(own).unzip()
}

fn on_client(bed: &mut Testbed, peer: Peer) -> (Vec<ChannelId>, Vec<ChannelEvent>) {
    let own = |event| match event {
        ClientEvent::Channel { channel, event, .. } => Some((channel, event)),
        _ => None,
    };
    bed.events(peer).into_iter().filter_map(own).unzip()
}

#[test]
fn messages_arrive_in_order_between_open_and_close_over_a_rough_link() {
    let (mut bed, ann, _) = joined(KINDS);
    bed.network.set_all(rough());
    let (chat, mut expected) =
        (bed[ann].open_channel("chat").unwrap(), vec![Opened("Chat".into())]);
    for len in (0..3000).step_by(100) {
        bed[ann].send_on(chat, &vec![7; len], true).unwrap();
        expected.push(Received(vec![7; len]));
        bed.step();
    }
    bed[ann].close_channel(chat).unwrap();
    expected.push(Closed);
    bed.settle();
    assert_eq!(on_server(&mut bed).1, expected);
}

#[test]
fn the_other_end_can_answer_but_not_close() {
    let (mut bed, ann, player) = joined(KINDS);
    bed.server.open_channel(player, "Chat").unwrap();
    bed.settle();
    let chat = only(on_client(&mut bed, ann).0);
    bed[ann].send_on(chat, b"hi", false).unwrap();
    assert_eq!(bed[ann].close_channel(chat), Err(ChannelError::NotOpener));
    bed.settle();
    assert_eq!(on_server(&mut bed).1, [Received(b"hi".into())]);
}

#[test]
fn each_end_opens_only_the_kinds_that_it_may() {
    let (mut bed, ann, player) = joined(KINDS);
    for kind in ["News", "Actor", "Control", "State", "Unheard"] {
        assert_eq!(bed[ann].open_channel(kind), Err(ChannelError::NotAllowed(kind.into())));
    }
    for kind in ["Report", "Actor", "Control"] {
        assert_eq!(
            bed.server.open_channel(player, kind),
            Err(ChannelError::NotAllowed(kind.into()))
        );
    }
    leave(&mut bed, ann);
    assert_eq!(bed[ann].open_channel("Chat"), Err(ChannelError::NotConnected));
    assert_eq!(bed.server.open_channel(player, "Chat"), Err(ChannelError::NotConnected));
}

#[test]
fn a_kind_with_a_fixed_index_has_one_channel_which_reopens_after_its_close_is_acknowledged() {
    let (mut bed, ann, player) = joined(KINDS);
    let news = bed.server.open_channel(player, "News").unwrap();
    assert_eq!((news.index(), bed.server.open_channel(player, "News")), (5, Ok(news)));
    bed.server.close_channel(news).unwrap();
    assert_eq!(bed.server.open_channel(player, "News"), Err(ChannelError::NoFreeIndex));
    bed.settle();
    let again = bed.server.open_channel(player, "News").unwrap();
    assert_eq!(bed.server.send_on(news, b"stale", true), Err(ChannelError::Closed));
    bed.server.send_on(again, b"fresh", true).unwrap();
    bed.settle();
    let opened = Opened("News".into());
    assert_eq!(
        on_client(&mut bed, ann).1,
        [opened.clone(), Closed, opened, Received(b"fresh".into())]
    );
}

#[test]
fn a_channel_that_exists_from_the_start_names_its_kind_at_the_first_message() {
    let (mut bed, ann, _) = joined("");
    let voice = bed[ann].open_channel("Voice").unwrap();
    [b"a", b"b"].into_iter().for_each(|bytes| bed[ann].send_on(voice, bytes, false).unwrap());
    assert_eq!(bed[ann].close_channel(voice), Err(ChannelError::NotOpener));
    bed.settle();
    let expected = [Opened("Voice".into()), Received(b"a".into()), Received(b"b".into())];
    assert_eq!((voice.index(), on_server(&mut bed).1), (1, expected.to_vec()));
}

#[test]
fn a_kind_that_one_end_has_from_the_start_opens_at_joining() {
    let line = "+ChannelDefinitions=(ChannelName=Log, bClientOpen=true, bInitialClient=true)";
    let mut bed = bed_from(setup_from_ini(&format!("{KINDS}{line}")));
    bed.join("Ann");
    bed.settle();
    assert_eq!(on_server(&mut bed).1, [Opened("Log".into())]);
}

#[test]
fn an_index_passes_between_actors_and_own_channels_and_nothing_crosses() {
    let (mut bed, ann, player) = joined(KINDS);
    for round in 0..3 {
        let chat = bed.server.open_channel(player, "Chat").unwrap();
        bed.settle();
        let theirs = only(on_client(&mut bed, ann).0);
        bed[ann].send_on(theirs, b"overtaken by the close", true).unwrap();
        bed.server.close_channel(chat).unwrap();
        bed.settle();

        let chest = owned_crate(&mut bed, ann);
        bed.settle();
        assert_eq!(
            bed[ann].channels().last().map(|it| (it.index, it.actor)),
            Some((chat.index(), Some(chest.id())))
        );
        assert_eq!(bed[ann].send_on(theirs, b"stale", true), Err(ChannelError::Closed));
        bed[ann].call(chest, Poke(round)).unwrap();
        bed.settle();
        assert_eq!(pokes(&[only(bed.server_events())]), [round]);
        bed.server.destroy(chest);
        bed.settle();
        assert_eq!(on_client(&mut bed, ann).1, [ChannelEvent::Lost(1), Closed]);
    }
}

#[test]
fn a_client_has_a_bounded_number_of_channels_and_reuses_their_indices() {
    let (mut bed, ann, _) = joined(KINDS);
    let open: Vec<_> =
        std::iter::from_fn(|| bed[ann].open_channel("Report").ok()).take(99).collect();
    assert_eq!(open.len(), limits::CLIENT_CHANNELS);
    bed[ann].close_channel(open[3]).unwrap();
    assert_eq!(bed[ann].open_channel("Chat"), Err(ChannelError::NoFreeIndex));
    bed.settle();
    assert_eq!(bed[ann].open_channel("Chat").unwrap().index(), open[3].index());
    bed.settle();
    assert_eq!(on_server(&mut bed).1.last(), Some(&Opened("Chat".into())));
}

#[test]
fn a_message_over_a_limit_fails_at_the_sender_and_the_connection_lives() {
    let (mut bed, ann, player) = joined(KINDS);
    let (chat, most) = (bed.server.open_channel(player, "Chat").unwrap(), limits::MESSAGE_BYTES);
    assert_eq!(
        bed.server.send_on(chat, &vec![0; most + 1], true),
        Err(ChannelError::TooLarge(most + 1))
    );
    let mut send = || bed.server.send_on(chat, &vec![1; most], true);
    let sent = (0..1000).take_while(|_| send().is_ok()).count();
    assert_eq!(send(), Err(ChannelError::Full));
    bed.settle();
    assert!(sent > 1 && on_client(&mut bed, ann).1[1..] == vec![Received(vec![1; most]); sent]);
}

#[test]
fn a_channel_does_not_survive_into_the_next_connection() {
    let (mut bed, ann, player) = joined(KINDS);
    let old =
        (bed[ann].open_channel("Chat").unwrap(), bed.server.open_channel(player, "News").unwrap());
    leave(&mut bed, ann);
    bed[ann].reconnect().unwrap();
    bed.settle();
    assert_eq!(bed[ann].open_channel("Chat").unwrap().index(), old.0.index());
    bed.server.open_channel(player, "News").unwrap();
    assert_eq!(bed[ann].send_on(old.0, b"", true), Err(ChannelError::Closed));
    assert_eq!(bed.server.send_on(old.1, b"", true), Err(ChannelError::Closed));
}

#[test]
fn a_client_that_lacks_a_kind_plays_until_the_server_opens_it() {
    let mut bed = bed_from(setup_from_ini(KINDS));
    let ann = bed.add_client_with("Ann", &setup(|_| {})).unwrap();
    bed.open(ann, "");
    outcome(&mut bed, ann).unwrap();
    bed.server.open_channel(bed.player(ann), "News").unwrap();
    bed.settle();
    let ending = only(closings(&bed.events(ann)));
    assert_says(&ending, EndReason::Protocol, "ChannelDefinitions lacks");
    assert_eq!(departures(&bed.server_events()), [ending]);
}

#[test]
fn messages_that_a_close_overtakes_are_counted_for_their_sender() {
    let (mut bed, ann, player) = joined(KINDS);
    let chat = bed.server.open_channel(player, "Chat").unwrap();
    bed.settle();
    let theirs = only(on_client(&mut bed, ann).0);
    bed[ann].send_on(theirs, b"in time", true).unwrap();
    bed.settle();
    for reliable in [true, false, true] {
        bed[ann].send_on(theirs, b"too late", reliable).unwrap();
    }
    bed.server.close_channel(chat).unwrap();
    bed.settle();
    assert_eq!(on_server(&mut bed).1, [Received(b"in time".into())]);
    assert_eq!(on_client(&mut bed, ann).1, [ChannelEvent::Lost(2), Closed]);
}
