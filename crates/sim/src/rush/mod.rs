//! A rush: more traffic than fits, on a link that keeps changing, under default settings.
//!
//! It checks liveness. No kind of traffic may wait longer than its share of the link explains, and the
//! connection must stay open, since the game sends no more reliable calls than their share carries.
//!
//! One client plays 12 s on each of three links, with an RTT of up to 300 ms, jitter, up to 10% loss, bursts, and a
//! bottleneck as narrow as 128 kbit/s. The game moves up to 300 actors, spawns, destroys and makes calls.
//!
//! The checker counts half of what a link delivers as payload, and gives each kind of traffic its share of that.
//! What a share should have carried is a debt, which arrivals pay off. A debt or an actor's update may be late by
//! two round trips, each with 200 ms for frames, and by the bottleneck's longest queue in that time. Under loss it
//! gets as many more round trips as bad luck of one in ten million needs. A buffer no longer than the jitter, or
//! than two packets, counts as 10% more loss.
//!
//! Nothing is due in the first 3 s on a link, plus four times its buffer. A link that has widened counts as still
//! narrow.

mod debt;
mod route;
mod traffic;

use std::time::Duration;

use bunchwire::testkit::Direction::{ToClient, ToServer};
use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{ClientEvent, Setup};

use self::debt::Debt;
use self::route::Route;
use self::traffic::{Flows, Kind};
use crate::Checked;
use crate::dice::Dice;
use crate::tally::Log;

pub struct Rush<'a> {
    bed: Testbed,
    peer: Peer,
    route: Route,
    flows: Flows,
    debts: [Debt; Kind::ALL.len()],
    dice: Dice,
    log: &'a mut Log,
}

impl<'a> Rush<'a> {
    pub fn new(seed: u64, log: &'a mut Log) -> Checked<Self> {
        let (mut dice, setup) = (Dice::new(seed), Setup::new(traffic::schema()));
        let cap = setup.settings.max_client_rate;
        let mut bed = Testbed::new(setup, seed).map_err(|error| error.to_string())?;
        let peer = bed.join("Ann");
        let route = Route::random(&mut dice, cap);
        let flows = Flows::random(&mut bed, peer, route.least_capacity(), &mut dice, log)?;
        route.schedule(&mut bed.network, peer);
        Ok(Self { bed, peer, route, flows, debts: Default::default(), dice, log })
    }

    pub fn play(mut self) -> Checked {
        let start = self.bed.now();
        while let Some(promise) =
            self.route.promise_at(self.bed.now() - start, self.queues().iter().sum(), self.log)
        {
            self.log.tick += 1;
            self.tick()?;
            let (now, tick) = (self.bed.now() - start, self.bed.tick);
            for (kind, debt) in Kind::ALL.into_iter().zip(&mut self.debts) {
                let share = kind.share() * promise.capacity;
                let flow = self.flows.take_figures(kind);
                debt.pay(flow.arrived);
                if now >= promise.from {
                    let wanted = match flow.outstanding {
                        Some(outstanding) => outstanding - debt.bytes(),
                        None => flow.offered * promise.passing,
                    };
                    debt.incur(now, wanted.min(share * tick.as_secs_f64()));
                }
                promise.check(
                    kind.name(),
                    now,
                    debt.since().unwrap_or(now),
                    kind.lump() / share,
                )?;
            }
            // Updates are not a queue: each actor must get its turn.
            let (stalest, bytes) = self.flows.stalest_walker(&self.bed, self.peer);
            let round = bytes / (traffic::LANE * promise.capacity);
            promise.check("updates", now, stalest.saturating_sub(start), round)?;
        }
        let traffic = self.bed.server.connections().next().map(|it| it.traffic);
        self.log.tally.add("rush: calls shed", traffic.map_or(0, |it| it.messages_shed));
        Ok(())
    }

    fn queues(&self) -> [Duration; 2] {
        [ToClient, ToServer].map(|way| self.bed.network.queue_delay(self.peer, way))
    }

    fn tick(&mut self) -> Checked {
        self.flows.offer(&mut self.bed, self.peer, &mut self.dice)?;
        self.bed.step();
        if self.log.tick.is_multiple_of(6) {
            let (bed, peer) = (&self.bed, self.peer);
            let ends = [bed.server.connections().next(), bed[peer].connection()];
            let rates = ends.map(|end| end.map(|it| (it.traffic.rate, it.traffic.rate_limit)));
            let queues = self.queues();
            self.log.say(format_args!("down and up: rates {rates:?}, queues {queues:.0?}"));
        }
        for event in self.bed.events(self.peer) {
            ensure!(
                !matches!(event, ClientEvent::Closed(_)),
                "a connection that could have kept up is closed: {event:?}"
            );
            self.flows.on_client_event(&event);
        }
        self.bed.server_events().iter().for_each(|event| self.flows.on_server_event(event));
        Ok(())
    }
}
