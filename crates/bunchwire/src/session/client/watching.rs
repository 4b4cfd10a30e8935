//! A client that watches: as a spectator, of a replay, or a killcam.

use super::{Client, ClientError};
use crate::channel::{Fault, Message};
use crate::limits::{CLIP_BYTES, MARKS};
use crate::recording::Mark;
use crate::session::control::Notice;
use crate::session::{Cue, Playhead};
use crate::world::Watch;

/// What a server has said of its replay.
#[derive(Default)]
pub(super) struct Programme {
    playhead: Option<Playhead>,
    marks: Vec<Mark>,
}

impl Programme {
    /// Says whether it has jumped.
    pub fn set_playhead(&mut self, playhead: Playhead) -> Result<bool, Fault> {
        Cue::Speed(playhead.speed).check().map_err(|_| Fault::Protocol("no such speed"))?;
        Ok(self.playhead.replace(playhead).is_some_and(|last| last.cut != playhead.cut))
    }

    pub fn add_marks(&mut self, marks: Vec<Mark>) {
        let marks = marks.into_iter().filter(|mark| mark.name.len() <= crate::limits::MARK_BYTES);
        self.marks.extend(marks.take(MARKS - self.marks.len()));
    }
}

/// Joins the pieces of a clip.
#[derive(Default)]
pub(super) struct ClipInbox {
    /// Zero between clips.
    length: usize,
    bytes: Vec<u8>,
}

impl ClipInbox {
    /// Returns a clip's blocks, if this was its last piece.
    pub fn on_message(&mut self, message: Message<'_>) -> Result<Option<Vec<u8>>, Fault> {
        let mut bits = message.payload;
        if self.length == 0 && !bits.is_empty() {
            self.length = bits.read(u32::BITS)? as usize;
        }
        self.bytes.extend(bits.to_vec());
        if self.length > CLIP_BYTES
            || self.bytes.len() > self.length
            || !message.header.is_reliable()
        {
            return Err(Fault::Protocol("a clip is not of the length that it states, or too long"));
        }
        Ok((self.length > 0 && self.bytes.len() == self.length).then(|| std::mem::take(self).bytes))
    }
}

impl Client {
    /// Asks for another view, as a spectator. The game decides, and a replay's server grants it.
    pub fn watch(&mut self, watch: Watch) -> Result<(), ClientError> {
        match watch.is_finite() {
            true => self.send_control(Notice::Watch(watch)),
            false => Err(ClientError::OutOfRange),
        }
    }

    /// Asks a server that plays a replay to move its playhead, for all who watch.
    pub fn cue(&mut self, cue: Cue) -> Result<(), ClientError> {
        cue.check().map_err(|_| ClientError::OutOfRange)?;
        self.send_control(Notice::Cue(cue))
    }

    /// Where the replay is, if the server plays one. Its time is told four times a second.
    pub fn playhead(&self) -> Option<Playhead> {
        self.link.session()?.programme.playhead
    }

    /// That replay's marks, as far as they have arrived.
    pub fn marks(&self) -> &[Mark] {
        self.link.session().map_or(&[], |session| &session.programme.marks)
    }
}
