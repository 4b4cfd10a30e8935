//! The dashboard's map: a sweep of the world over as many ticks as it needs, and a bounded sample.

use serde::{Deserialize, Serialize};

use super::questions::{Asker, Stalled};
use crate::Server;
use crate::limits::{DASHBOARD_DOTS, DASHBOARD_SWEEP};

/// The player's number that the page has chosen, and the part of the ground that it shows.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct MapQuery {
    player: Option<u32>,
    min_x: Option<f32>,
    min_y: Option<f32>,
    max_x: Option<f32>,
    max_y: Option<f32>,
}

impl MapQuery {
    fn shows(&self, x: f32, y: f32) -> bool {
        let is_within = |value, min: Option<f32>, max: Option<f32>| {
            min.is_none_or(|min| min <= value) && max.is_none_or(|max| value <= max)
        };
        is_within(x, self.min_x, self.max_x) && is_within(y, self.min_y, self.max_y)
    }
}

/// An actor's NetGUID, class, x, y and standing with the chosen player.
#[derive(Serialize)]
struct Dot(u64, usize, f32, f32, Option<&'static str>);

/// At most `DASHBOARD_DOTS` of the dots offered. Their ids decide which, so a sample does not flicker.
#[derive(Default, Serialize)]
struct DotSample {
    offered: usize,
    dots: Vec<Dot>,
    #[serde(skip)]
    halvings: u32,
}

impl DotSample {
    fn offer(&mut self, dot: Dot) {
        let rank = |dot: &Dot| dot.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).leading_zeros();
        self.offered += 1;
        if rank(&dot) >= self.halvings {
            self.dots.push(dot);
        }
        while self.dots.len() > DASHBOARD_DOTS {
            self.halvings += 1;
            self.dots.retain(|dot| rank(dot) >= self.halvings);
        }
    }
}

#[derive(Default, Serialize)]
pub(super) struct Map {
    /// Actors by class, wherever they are.
    census: Vec<usize>,
    /// The least x and y of any actor, and the greatest.
    bounds: Option<[f32; 4]>,
    viewpoint: Option<[f32; 3]>,
    /// Those that the chosen player has or waits for, which must not drown in a sample of the rest.
    held: DotSample,
    /// How many of those it waits for.
    waiting: usize,
    others: DotSample,
    #[serde(skip)]
    swept: usize,
}

impl Map {
    /// Takes in the next part of the world, and says whether that was the last.
    fn advance(&mut self, server: &Server, choice: MapQuery) -> bool {
        let view = choice
            .player
            .and_then(|number| (**server).players().get(server.player_numbered(number)?));
        let part = self.swept..self.swept + DASHBOARD_SWEEP;
        (self.swept, self.viewpoint) = (part.end, view.map(|it| it.position));
        self.census.resize(server.schema().classes().len(), 0);
        for actor in server.survey(part, view.map(|it| it.id)) {
            self.census[actor.class] += 1;
            let Some([x, y, _]) = actor.position else { continue };
            let [min_x, min_y, max_x, max_y] = self.bounds.unwrap_or([x, y, x, y]);
            self.bounds = Some([min_x.min(x), min_y.min(y), max_x.max(x), max_y.max(y)]);
            if choice.shows(x, y) {
                self.waiting += usize::from(actor.standing == Some("waiting"));
                let sample =
                    if actor.standing.is_some() { &mut self.held } else { &mut self.others };
                sample.offer(Dot(actor.id.guid(), actor.class, x, y, actor.standing));
            }
        }
        self.swept >= server.store().records().len()
    }
}

pub(super) async fn sweep(asker: &Asker, choice: MapQuery) -> Result<Map, Stalled> {
    let (mut is_done, mut map) = (false, Map::default());
    while !is_done {
        (is_done, map) = asker.ask(move |server, _| (map.advance(server, choice), map)).await?;
    }
    Ok(map)
}
