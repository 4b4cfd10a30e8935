//! One connection's actor channels: what each has yet to send, and what its client is known to have.
//!
//! Everything here goes by channel. Which actors should have one is the [viewer's](super::viewer) concern.

mod bindings;
mod patches;
mod selection;
mod sent;
mod updates;

pub(super) use bindings::Bindings;
pub(super) use selection::Candidate;

use self::patches::Patches;
use self::updates::Updates;
use super::Frame;
use super::encoder::Encoder;
use super::outlook::Outlook;
use super::viewer::SubscriptionKey;
use crate::channel::{ChannelIndex, ChannelKind, ChannelSet, Channels, Reliability};
use crate::codec::{KnownContents, class_guid, write};
use crate::schema::ActorId;
use crate::schema::Condition;
use crate::trace::{ChannelStep, ChannelTrace};
use crate::wire::{BitWriter, CloseReason, Export, ExportPath, WireLayout};
use crate::world::{Slot, Store, Visibility};

/// Where a flush's messages come from, and where they go.
pub(super) struct Output<'a> {
    pub frame: &'a Frame<'a>,
    pub encoder: &'a mut Encoder,
    pub channels: &'a mut Channels,
}

pub(super) struct ActorChannels {
    bindings: Bindings,
    updates: Updates,
    most_entry_bits: usize,
    patches: Patches,
    /// The spawn is not acknowledged, so updates go on the actor's own channel.
    opening: ChannelSet,
    /// By class, whether the client is known to have its NetGUID.
    exported: Vec<bool>,
    /// Those whose closes were acknowledged since the last flush.
    freed: Vec<ChannelIndex>,
    /// While someone is watching.
    traces: Option<Vec<ChannelTrace>>,
}

impl ActorChannels {
    pub fn new(state_channel: ChannelIndex, layout: WireLayout) -> Self {
        Self {
            bindings: Bindings::default(),
            updates: Updates::new(state_channel, layout),
            most_entry_bits: 0,
            patches: Patches::default(),
            opening: ChannelSet::default(),
            exported: Vec::new(),
            freed: Vec::new(),
            traces: None,
        }
    }

    #[inline]
    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    pub fn is_opening(&self, index: ChannelIndex) -> bool {
        self.opening.contains(index)
    }

    /// The longest entry that any channel could need.
    pub fn most_entry_bits(&self) -> usize {
        self.most_entry_bits
    }

    /// Opens a channel and writes the spawn, unless every index is taken. A client's first copy of an
    /// actor gets the initial-only properties too.
    #[inline]
    pub fn open(
        &mut self,
        out: &mut Output<'_>,
        slot: Slot,
        key: SubscriptionKey,
        visibility: Visibility,
        is_first_copy: bool,
    ) -> Option<ChannelIndex> {
        let store = out.frame.store;
        let (record, layout) = (&store[slot], store.layout(slot));
        let index = self.bind(out, record.id, key, visibility)?;
        self.updates.set_changing(index, out.frame.changes.contains(slot));
        if self.exported.get(record.class()) != Some(&true) {
            self.export_class(out, record.class(), index);
        }
        let initial = if is_first_copy { layout.mask(Condition::InitialOnly) } else { 0 };
        let properties = visibility.properties | initial;
        let (mut spawn, message) =
            out.encoder.spawn(out.frame, slot, Visibility { properties, ..visibility });
        if let Some(contents) = &record.contents {
            message.clear();
            message.append(spawn);
            contents.write(
                store.class(slot),
                layout,
                properties,
                &KnownContents::default(),
                message,
            );
            self.patches.set_known(index, KnownContents::new(contents, visibility.properties));
            spawn = message.reader();
        }
        let bits = spawn.len();
        out.channels.send(index, Reliability::Opening, spawn);
        out.encoder.count(record.class(), bits);
        self.opening.insert(index);
        self.most_entry_bits = self.most_entry_bits.max(layout.most_entry_bits);
        if store.class(slot).full_rate_distance.is_some() {
            self.updates.thin_with_distance(index);
        }
        self.trace(index, ChannelStep::Bound);
        Some(index)
    }

    /// Takes the lowest free index for an actor.
    #[inline(always)]
    fn bind(
        &mut self,
        out: &mut Output<'_>,
        actor: ActorId,
        key: SubscriptionKey,
        visibility: Visibility,
    ) -> Option<ChannelIndex> {
        let index = out.channels.open(ChannelKind::ACTOR)?;
        let reused = self.traces.is_some() && self.bindings.was_used(index);
        self.bindings.bind(index, actor, key, out.frame.tick);
        self.bindings.set_visibility(index, visibility, out.frame.store.layout(Slot::of(actor)));
        self.trace(index, ChannelStep::Opened { reused });
        Some(index)
    }

    /// Every open repeats this until one is acknowledged, so that none waits for another channel.
    fn export_class(&mut self, out: &mut Output<'_>, class: usize, index: ChannelIndex) {
        let name = out.frame.store.schema().classes()[class].name.clone();
        let path = Some(ExportPath { outer: None, name, checksum: None });
        let message = &mut out.encoder.message;
        message.clear();
        Export::write_all(&[Export { guid: class_guid(class), no_load: false, path }], message);
        out.channels.send(index, Reliability::OpeningExports, message.reader());
        self.bindings.on_exporting(index);
        self.trace(index, ChannelStep::Exported);
    }

    /// Opens and closes a channel with one bunch, which has the client drop its dormant copy of an
    /// actor and gives away nothing else.
    pub fn remove_copy(
        &mut self,
        out: &mut Output<'_>,
        actor: ActorId,
        key: SubscriptionKey,
        reason: CloseReason,
    ) -> Option<ChannelIndex> {
        let index = self.bind(out, actor, key, Visibility::default())?;
        out.encoder.message.clear();
        write::removal(actor, &mut out.encoder.message);
        self.send_close(out, index, reason);
        Some(index)
    }

    /// A tear-off takes the actor's last state along. A client that is to lose its copy gets no more of its values.
    #[inline]
    pub fn close(
        &mut self,
        out: &mut Output<'_>,
        index: ChannelIndex,
        reason: CloseReason,
        calls_heard: u32,
    ) {
        let keeps_copy = matches!(reason, CloseReason::Dormancy | CloseReason::TearOff);
        if !keeps_copy && out.channels.abandon_values(index, reason != CloseReason::Relevancy) {
            out.encoder.message.clear();
            write::abandoned_spawn(
                out.frame.store[self.bindings.slot(index)].id,
                &mut out.encoder.message,
            );
            return self.send_close(out, index, reason);
        }
        let last_state = (reason == CloseReason::TearOff).then(|| {
            self.patches.send(out, &self.bindings, index);
            out.encoder.whole_entry(
                out.frame,
                self.bindings.slot(index),
                self.bindings.visibility(index),
            )
        });
        out.encoder.message.clear();
        write::close(calls_heard, &mut out.encoder.message);
        last_state.into_iter().for_each(|entry| out.encoder.write_update(out.frame, entry));
        self.send_close(out, index, reason);
    }

    /// Nothing more is sent on the channel after this, other than resends.
    #[inline]
    fn send_close(&mut self, out: &mut Output<'_>, index: ChannelIndex, reason: CloseReason) {
        out.channels.close(index, reason, out.encoder.message.reader());
        self.bindings.on_closing(index);
        self.updates.on_closing(index);
        self.patches.pending.remove(index);
        self.opening.remove(index);
        self.trace(index, ChannelStep::Closing(reason));
    }

    #[inline]
    pub fn on_unsubscribed(&mut self, index: ChannelIndex) {
        self.bindings.on_unsubscribed(index);
    }

    /// Frees the channels whose closes are acknowledged, just before the flush uses their indices
    /// again. `on_pooled` gets each subscription that has outlasted its channel.
    pub fn pool_freed(&mut self, channels: &Channels, mut on_pooled: impl FnMut(SubscriptionKey)) {
        let mut freed = std::mem::take(&mut self.freed);
        channels.warm(freed.iter().copied());
        self.bindings.warm(&freed);
        for index in freed.drain(..) {
            if self.bindings.is_bound(index) {
                self.trace(index, ChannelStep::Pooled);
                self.patches.forget(index);
                self.bindings.release(index).into_iter().for_each(&mut on_pooled);
            }
        }
        self.freed = freed;
    }

    /// Marks the `properties` of a live channel's actor that its client may see.
    #[inline]
    pub fn mark(&mut self, store: &Store, index: ChannelIndex, properties: u64) {
        let layout = store.layout(self.bindings.slot(index));
        let visible = properties & self.bindings.visibility(index).properties;
        if visible & layout.fixed != 0 {
            self.updates.pending.insert(index);
        }
        if visible & layout.variable != 0 {
            self.patches.pending.insert(index);
        }
    }

    /// Says whether a live channel's actor has a uniform change in each tick from this one on.
    #[inline]
    pub fn set_changing(&mut self, index: ChannelIndex, is_changing: bool) {
        self.updates.set_changing(index, is_changing);
    }

    /// Has the flush look that up for every channel.
    pub fn forget_changing(&mut self) {
        self.updates.forget_changing();
    }

    /// Has a channel send whatever its client lacks.
    pub fn mark_all(&mut self, index: ChannelIndex) {
        self.updates.pending.insert(index);
        self.patches.pending.insert(index);
    }

    /// When what a client may see changes, or what the position is relative to, its channel forgets what it had.
    pub fn set_visibility(
        &mut self,
        frame: &Frame<'_>,
        index: ChannelIndex,
        visibility: Visibility,
    ) {
        if !self.is_sent_as(frame.store, index, visibility) {
            self.bindings.set_visibility(
                index,
                visibility,
                frame.store.layout(self.bindings.slot(index)),
            );
            self.bindings.start_over(index, frame.tick);
            self.mark_all(index);
        }
    }

    /// Whether a live channel's baseline is about this visibility and the actor's present attachment.
    pub fn is_sent_as(&self, store: &Store, index: ChannelIndex, visibility: Visibility) -> bool {
        self.bindings.visibility(index) == visibility
            && self.bindings.floor(index) >= store[self.bindings.slot(index)].extras().reattached_at
    }

    /// Whether the client has acknowledged all fixed-size state, and all contents are at least on their way.
    pub fn is_up_to_date(&self, index: ChannelIndex) -> bool {
        let sets = [&self.opening, &self.updates.pending, &self.patches.pending];
        !sets.iter().any(|set| set.contains(index))
            && self.bindings.acknowledged(index) == self.bindings.last_sent(index)
    }

    pub fn has_pending_update(&self, index: ChannelIndex) -> bool {
        self.updates.pending.contains(index)
    }

    /// Whether a flush has more to do for it than to send updates.
    #[inline]
    pub fn has_messages(&self) -> bool {
        !(self.freed.is_empty() && self.patches.pending.is_empty())
    }

    /// Takes in what the client has acknowledged and lost, and the tick's uniform changes.
    #[inline]
    pub fn begin_flush(&mut self, frame: &Frame<'_>) {
        self.updates.begin_flush(frame, &mut self.bindings);
    }

    pub fn send_patches(&mut self, out: &mut Output<'_>, allowance: usize) {
        self.patches.send_pending(out, &self.bindings, allowance);
    }

    #[inline]
    pub fn update_bytes(&self) -> usize {
        self.updates.wanted_bytes()
    }

    #[inline]
    pub fn choose_updates(
        &mut self,
        out: &mut Output<'_>,
        outlook: &Outlook<'_>,
        bytes: usize,
    ) -> (usize, usize) {
        self.updates.choose(out, outlook, &mut self.bindings, &self.opening, bytes)
    }

    #[inline]
    pub fn has_chosen_updates(&self) -> bool {
        self.updates.has_chosen()
    }

    pub fn write_tick(&self, tick: u64, packet: &mut BitWriter) {
        self.updates.write_tick(tick, packet);
    }

    #[inline]
    pub fn fill(
        &mut self,
        frame: &Frame<'_>,
        encoder: &mut Encoder,
        number: u64,
        packet: &mut BitWriter,
        end: usize,
    ) {
        self.updates.fill(frame, (encoder, &self.bindings), number, packet, end);
    }

    #[inline]
    pub fn end_flush(&mut self, tick: u64) {
        self.updates.end_flush(tick, &mut self.bindings);
    }

    #[inline]
    pub fn on_packet_resolved(&mut self, packet: u64, delivered: bool) {
        self.updates.on_packet_resolved(packet, delivered);
    }

    #[inline]
    pub fn on_acknowledged(&mut self, store: &Store, index: ChannelIndex) {
        if !self.opening.contains(index) {
            return;
        }
        self.opening.remove(index);
        if self.bindings.is_exporting(index) {
            self.exported.resize(store.schema().classes().len(), false);
            self.exported[store[self.bindings.slot(index)].class()] = true;
        }
        self.trace(index, ChannelStep::Acknowledged);
        // The pre-open history: updates since the spawn may have been acknowledged and yet dropped.
        if self.bindings.was_updated_early(index) {
            self.updates.pending.insert(index);
            self.trace(index, ChannelStep::HistoryResent);
        }
    }

    pub fn on_receipt(&mut self, index: ChannelIndex) {
        self.patches.on_receipt(index);
    }

    #[inline]
    pub fn on_freed(&mut self, index: ChannelIndex) {
        self.freed.extend((usize::from(index) < self.bindings.len()).then_some(index));
    }

    pub fn is_settled(&self) -> bool {
        self.updates.is_settled() && self.patches.pending.is_empty() && self.freed.is_empty()
    }

    pub fn set_tracing(&mut self, on: bool) {
        self.traces = on.then(Vec::new);
    }

    #[inline]
    pub fn trace(&mut self, index: ChannelIndex, step: ChannelStep) {
        if let Some(traces) = &mut self.traces {
            traces.push(ChannelTrace {
                index: index.number(),
                actor: self.bindings.actor(index),
                step,
            });
        }
    }

    pub fn drain_traces(&mut self) -> impl Iterator<Item = ChannelTrace> {
        self.traces.iter_mut().flat_map(|traces| traces.drain(..))
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        for index in [&self.opening, &self.updates.pending, &self.patches.pending]
            .into_iter()
            .flat_map(ChannelSet::iter)
        {
            assert!(self.bindings.is_live(index), "channel {index} has something to send");
        }
        for index in self.bindings.indices().filter(|&index| self.bindings.is_live(index)) {
            let (baseline, last_sent) =
                (self.bindings.acknowledged(index), self.bindings.last_sent(index));
            assert!(baseline <= last_sent, "channel {index} has what it was never sent");
        }
    }
}
