//! Playing a replay on a server, and telling its spectators where it is.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::time::Duration;

use super::horizon::Horizon;
use super::stage::Stage;
use super::transport::Transport;
use crate::recording::{Cursor, Mark, RecordedPlayer, Replay, ReplayError, Screen, Target};
use crate::schema::{Handle, PlayerState};
use crate::session::control::{self, Notice};
use crate::session::{Cue, Playhead, Server, ServerEvent};
use crate::world::{Gaze, PlayerId, Vantage, Viewpoint, Watch, World};

/// How often spectators hear of a playhead that has only moved on.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);
const MARKS_PER_NOTICE: usize = 16;
/// Spectators' steps in one tick cost no more than the highest speed does.
const MOST_STEPS: i64 = 100;

pub(in crate::session::server) struct Theatre {
    cursor: Cursor,
    stage: Stage,
    transport: Transport,
    is_paused: bool,
    /// It stands still for a local player to catch up, which does not count as a pause.
    is_held: bool,
    is_broadcast: bool,
    horizon: Horizon,
    /// The recorded player whose screen all spectators get, and the one who is to be that.
    watched: Option<u32>,
    wanted: Option<u32>,
    /// The recorded player that each spectator follows, who may not exist at every moment.
    followed: BTreeMap<PlayerId, u32>,
    /// Spectators' cues. Only the last of each kind counts, since a seek is costly.
    requests: Vec<Cue>,
    /// Their steps since the last of those seeks, which all count. Back is negative.
    steps: i64,
    /// The server's tick in which the last jump is sent.
    cut: u64,
    audience: BTreeMap<PlayerId, Told>,
    /// The game has been warned of it.
    trouble: Option<ReplayError>,
}

/// What a spectator has heard.
#[derive(Default)]
struct Told {
    playhead: Option<(Playhead, Duration)>,
    marks: usize,
}

impl Theatre {
    pub fn open(
        server: &mut Server,
        replay: Replay,
        delay: Option<Duration>,
    ) -> Result<Self, ReplayError> {
        let watched = replay.watched_at_first();
        let mut theatre = Self {
            stage: Stage::new(replay.schema(), server.schema())?,
            transport: Transport::new(&replay),
            horizon: Horizon::new(&replay, delay.unwrap_or_default()),
            cursor: Cursor::new(replay),
            is_paused: false,
            is_held: false,
            is_broadcast: delay.is_some(),
            watched,
            wanted: watched,
            followed: BTreeMap::new(),
            requests: Vec::new(),
            steps: 0,
            cut: 0,
            audience: BTreeMap::new(),
            trouble: None,
        };
        let is_live = delay.is_some() && !theatre.cursor.replay().is_finished();
        theatre.jump(server, Target::time(if is_live { Duration::MAX } else { Duration::ZERO }))?;
        server.leave_guids_to_replay();
        Ok(theatre)
    }

    /// Starts a flush, and says whether one is due.
    pub fn advance(&mut self, server: &mut Server) -> bool {
        let (now, mut beats) = (server.now, 0);
        self.refresh(server);
        while self.transport.is_due(now, beats == 0) {
            if beats == 0 {
                self.grant_requests(server);
            }
            beats += 1;
            let (is_playing, mut played) = (!self.is_paused && !self.is_held, None);
            if let Some(ticks) = self
                .transport
                .ticks_to_play()
                .filter(|_| is_playing && self.cut != server.tick_number())
            {
                let start = self.cursor.state().stamp().time;
                let count = (0..ticks).take_while(|_| self.step(server)).count();
                played =
                    (count > 0).then(|| self.cursor.state().stamp().time.saturating_sub(start));
            }
            self.transport.end_beat(played);
        }
        if beats > 0 {
            self.stage.retry(server, self.cursor.state(), self.cursor.screen());
            self.report(server);
        }
        beats > 0
    }

    fn refresh(&mut self, server: &mut Server) {
        let had_begun = self.horizon.time().is_some();
        if self.horizon.advance(server.now, || self.cursor.refresh().duration()) {
            self.transport.measure(self.cursor.replay());
        }
        if !had_begun {
            self.seek(server, Target::time(Duration::ZERO));
        }
        if self.trouble.is_none()
            && let Some(damage) = self.cursor.replay().damage().cloned()
        {
            self.warn(server, damage, self.cursor.replay().duration());
        }
    }

    fn grant_requests(&mut self, server: &mut Server) {
        std::mem::take(&mut self.requests).into_iter().for_each(|cue| self.cue(server, cue));
        let tick = self.cursor.state().stamp().tick;
        match std::mem::take(&mut self.steps) {
            back @ ..0 => self.seek(server, Target::tick(tick.saturating_add_signed(back))),
            steps => (0..steps).for_each(|_| _ = self.step(server)),
        }
        if std::mem::replace(&mut self.watched, self.wanted) != self.wanted {
            self.seek(server, Target::tick(self.cursor.state().stamp().tick));
        }
    }

    pub fn cue(&mut self, server: &mut Server, cue: Cue) {
        let tick = self.cursor.state().stamp().tick;
        match cue {
            Cue::Pause | Cue::Play => self.is_paused = cue == Cue::Pause,
            Cue::Speed(speed) => self.transport.set_speed(speed),
            Cue::Seek(time) => self.seek(server, Target::time(time)),
            Cue::SeekTick(tick) => self.seek(server, Target::tick(tick)),
            Cue::Step => _ = self.step(server),
            Cue::StepBack => self.seek(server, Target::tick(tick.saturating_sub(1))),
        }
        self.is_paused |= matches!(cue, Cue::Step | Cue::StepBack);
    }

    /// Plays one recorded tick, and says whether there was one.
    fn step(&mut self, server: &mut Server) -> bool {
        self.try_step(server).unwrap_or_else(|error| {
            self.on_failure(server, error);
            false
        })
    }

    fn try_step(&mut self, server: &mut Server) -> Result<bool, ReplayError> {
        let frame = self.horizon.time().map(|time| self.cursor.next(Target::time(time)));
        let Some(frame) = frame.transpose()?.flatten() else { return Ok(false) };
        let screen = self.cursor.screen();
        if frame.is_whole || self.watched_screen() != screen {
            self.jump(server, Target::tick(frame.stamp.tick))?;
        } else {
            self.stage.follow(server, (self.cursor.state(), &frame), screen)?;
        }
        Ok(true)
    }

    fn seek(&mut self, server: &mut Server, target: Target) {
        if let Err(error) = self.jump(server, target) {
            self.on_failure(server, error);
        }
    }

    fn jump(&mut self, server: &mut Server, target: Target) -> Result<(), ReplayError> {
        let Some(horizon) = self.horizon.time() else { return Ok(()) };
        let target = target.by(horizon);
        // Only the match at that moment says which screen the player has then.
        self.cursor.seek(target, self.cursor.screen())?;
        self.cursor.seek(target, self.watched_screen())?;
        self.cut = server.tick_number();
        self.stage.jump(server, self.cursor.state(), self.cursor.screen())
    }

    fn on_failure(&mut self, server: &mut Server, error: ReplayError) {
        self.is_paused = true;
        self.warn(server, error, self.cursor.state().stamp().time);
    }

    fn warn(&mut self, server: &mut Server, error: ReplayError, time: Duration) {
        if self.trouble.as_ref() != Some(&error) {
            let text = format!("the replay plays only up to {:.1} s: {error}", time.as_secs_f64());
            server.events.push_back(ServerEvent::Warning(text));
            self.trouble = Some(error);
        }
    }

    fn player(&self, number: Option<u32>) -> Option<&RecordedPlayer> {
        self.cursor.state().players().get(&number?)
    }

    fn watched_screen(&self) -> Option<Screen> {
        self.player(self.watched)?.screen
    }

    fn state_of(&self, world: &World, number: Option<u32>) -> Option<Handle<PlayerState>> {
        world.handle(self.stage.id(self.player(number)?.state)?)
    }

    /// Whether a spectator may have what it asks for.
    pub fn grants(&self, watch: Watch) -> bool {
        !self.is_broadcast || !matches!(watch, Watch::As(_))
    }

    pub fn on_watch(&mut self, spectator: PlayerId, watch: Watch) {
        let mut players = self.cursor.state().players().iter();
        let number = match watch {
            Watch::Place(_) => None,
            Watch::Follow(state) | Watch::As(state) => {
                players.find(|(_, it)| it.state == state.id().guid()).map(|(&number, _)| number)
            }
        };
        _ = match number {
            Some(number) => self.followed.insert(spectator, number),
            None => self.followed.remove(&spectator),
        };
        match watch {
            Watch::As(_) => self.wanted = number,
            _ if !self.is_broadcast => self.wanted = None,
            _ => {}
        }
    }

    pub fn on_remote_cue(&mut self, cue: Cue) {
        if self.is_broadcast || cue.check().is_err() {
            return;
        }
        let (cue, steps) = match cue {
            Cue::Step => (Cue::Pause, self.steps + 1),
            Cue::StepBack => (Cue::Pause, self.steps - 1),
            Cue::Seek(_) | Cue::SeekTick(_) => (cue, 0),
            Cue::Play | Cue::Pause | Cue::Speed(_) => (cue, self.steps),
        };
        self.steps = steps.clamp(-MOST_STEPS, MOST_STEPS);
        self.requests.retain(|earlier| discriminant(earlier) != discriminant(&cue));
        self.requests.push(cue);
    }

    pub fn vantage(&self, world: &World, spectator: PlayerId, watch: Watch) -> Vantage {
        let number = self.watched.or(self.followed.get(&spectator).copied());
        let mut vantage = match (self.player(number), watch) {
            (Some(player), _) => {
                let pawn = self.stage.id(player.pawn).and_then(|pawn| world.locate(pawn));
                Vantage::over(self.state_of(world, number), pawn.map(|(pawn, _)| pawn))
            }
            (None, Watch::Place(place)) => Vantage::at(Some(Viewpoint::At(place))),
            (None, _) => Vantage::at(None),
        };
        if self.cursor.screen().is_some() {
            vantage.gaze = Gaze::Recorded;
        }
        vantage
    }

    pub fn playhead(&self, world: &World) -> Playhead {
        let (replay, stamp) = (self.cursor.replay(), self.cursor.state().stamp());
        Playhead {
            time: stamp.time,
            duration: self.horizon.time().unwrap_or_default(),
            tick: stamp.tick,
            speed: self.transport.speed(),
            is_paused: self.is_paused,
            is_at_end: stamp.tick >= *replay.ticks().end(),
            is_broadcast: self.is_broadcast,
            watched: self.state_of(world, self.watched),
            cut: self.cut,
            stretch: self.transport.stretch(),
            period: self.transport.period(),
        }
    }

    pub fn marks(&self) -> &[Mark] {
        let marks = self.cursor.replay().marks();
        &marks[..marks.partition_point(|mark| Some(mark.time) <= self.horizon.time())]
    }

    pub fn hold(&mut self, is_held: bool) -> Duration {
        self.is_held = is_held;
        self.transport.period()
    }

    fn report(&mut self, server: &mut Server) {
        let (playhead, now) = (self.playhead(server), server.now);
        let mut audience = std::mem::take(&mut self.audience);
        audience.retain(|spectator, _| server.watches.contains_key(spectator));
        self.followed.retain(|spectator, _| server.watches.contains_key(spectator));
        for spectator in Vec::from_iter(server.watches.keys().copied()) {
            let Some(peer) = server.peer_of_mut(spectator) else { continue };
            let told = audience.entry(spectator).or_default();
            let is_known = |&(last, at): &(Playhead, Duration)| {
                last == playhead || (playhead.only_follows(&last) && now < at + REPORT_INTERVAL)
            };
            if !told.playhead.as_ref().is_some_and(is_known) {
                told.playhead = Some((playhead, now));
                control::send(&mut peer.connection, Notice::Playhead(playhead));
            } else if playhead.stretch > 1
                && !(playhead.is_paused || playhead.is_at_end || self.is_held)
            {
                control::send(&mut peer.connection, Notice::Beat);
            }
            if let Some(marks) =
                self.marks().get(told.marks..).and_then(|it| it.chunks(MARKS_PER_NOTICE).next())
                && peer.connection.channels.may_take(0, true)
            {
                told.marks += marks.len();
                control::send(&mut peer.connection, Notice::Marks(marks.into()));
            }
        }
        self.audience = audience;
    }
}
