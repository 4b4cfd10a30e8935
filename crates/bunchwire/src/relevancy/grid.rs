//! A spatial grid that keeps distances exact while measuring few of them.
//!
//! Each view, and each actor that has ever moved, has an anchor that it stays within `slack` of. By
//! their anchors, most pairs are surely in range or surely out, and cost nothing until one of the two
//! strays and is anchored anew. Only the pairs on the rim between are measured in each flush.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wide::f32x4;

use super::Scene;
use crate::cache;
use crate::mask::ones;
use crate::schema::ActorId;
use crate::world::PlayerId;
use crate::world::rules::distance_squared;

type Point = [f32; 3];
type Cell = (i32, i32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Inside,
    Rim,
    Outside,
}

/// An actor as its cell holds it.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Anchored {
    anchor: Point,
    radius: f32,
    slot: u32,
    /// It has moved, so it may be anywhere within the slack of its anchor.
    is_restless: bool,
}

impl Anchored {
    #[inline]
    fn zone(&self, view_anchor: Point, slack: f32) -> Zone {
        // A little more than the slack, so that rounding never decides.
        let margin = slack * if self.is_restless { 2.02 } else { 1.01 };
        match distance_squared(self.anchor, view_anchor) {
            squared if squared > (self.radius + margin) * (self.radius + margin) => Zone::Outside,
            squared if squared < (self.radius - margin) * (self.radius - margin) => Zone::Inside,
            _ => Zone::Rim,
        }
    }

    #[inline]
    fn reaches(&self, position: Point, view: Point) -> bool {
        distance_squared(position, view) <= self.radius * self.radius
    }
}

/// Visits the actors whose ranges have their edges within `band` of `point`, and a few more. The band must
/// be narrower than every radius, or infinite.
#[inline]
fn for_edges_near(actors: &[Anchored], point: Point, band: f32, mut visit: impl FnMut(&Anchored)) {
    let ([at_x, at_y, at_z], band) = (point.map(f32x4::splat), f32x4::splat(band));
    let near_among = |four: &[Anchored; 4]| {
        let rows = four
            .each_ref()
            .map(|&Anchored { anchor: [x, y, z], radius, .. }| f32x4::from([x, y, z, radius]));
        let [x, y, z, radius] = f32x4::transpose(rows);
        let (x, y, z) = (x - at_x, y - at_y, z - at_z);
        let off = (x * x + y * y + z * z - (radius * radius + band * band)).abs();
        u64::from(!off.simd_gt(radius * (band + band)).to_bitmask() & 0b1111)
    };
    for actors in actors.chunks(64) {
        let (fours, rest) = actors.as_chunks();
        let near =
            fours.iter().rfold((1 << rest.len()) - 1, |near, four| near << 4 | near_among(four));
        ones(near).for_each(|at| visit(&actors[at]));
    }
}

#[derive(Clone, Copy)]
struct Member {
    position: Point,
    anchored: Anchored,
    /// Its place in its cell.
    at: u32,
}

#[derive(Clone, Copy)]
struct OnRim {
    actor: Anchored,
    was_in_range: bool,
}

struct GridView {
    player: PlayerId,
    /// `None` until its first update.
    anchor: Option<Point>,
    position: Point,
    /// The rim's actors that have never moved, and then the restless ones.
    rims: [Vec<OnRim>; 2],
    /// Whether each has actors that have since left their anchors.
    is_stale: [bool; 2],
}

impl GridView {
    #[inline]
    fn zone(&self, actor: &Anchored, slack: f32) -> Zone {
        self.anchor.map_or(Zone::Outside, |anchor| actor.zone(anchor, slack))
    }

    fn add_to_rim(&mut self, actor: Anchored, position: Point) {
        self.rims[usize::from(actor.is_restless)]
            .push(OnRim { actor, was_in_range: actor.reaches(position, self.position) });
    }

    /// It takes effect with [`Grid::sweep_rims`], which serves any number of actors in one pass.
    fn remove_from_rim(&mut self, actor: &Anchored) {
        self.is_stale[usize::from(actor.is_restless)] = true;
    }
}

/// The actors in square cells of the ground, by their anchors.
struct Cells {
    size: f32,
    second_axis: usize,
    cells: FxHashMap<Cell, Vec<Anchored>>,
    /// By actor slot.
    members: Vec<Option<Member>>,
    /// These hold every radius, and every anchor's height, that it has ever had.
    radii: Range<f32>,
    heights: Range<f32>,
}

impl Cells {
    fn cell(&self, point: Point) -> Cell {
        (
            (point[0] / self.size).floor() as i32,
            (point[self.second_axis] / self.size).floor() as i32,
        )
    }

    fn around(&self, point: Point, reach: f32) -> [RangeInclusive<i32>; 2] {
        let (low, high) =
            (self.cell(point.map(|axis| axis - reach)), self.cell(point.map(|axis| axis + reach)));
        [low.0..=high.0, low.1..=high.1]
    }

    /// A test of whether a cell may hold an actor whose range has its edge within `band` of `point`.
    fn near_edges(&self, point: Point, band: f32) -> impl Fn(Cell) -> bool {
        let (size, height) = (self.size, point[3 - self.second_axis]);
        let rise = (self.heights.end - height).max(height - self.heights.start);
        // Far from the origin an `f32` is coarse, and an actor may be in the cell beside its own.
        let band = band + 4.0 * f32::EPSILON * point.iter().map(|axis| axis.abs()).sum::<f32>();
        let (inner, outer) = ((self.radii.start - band).max(0.0), self.radii.end + band);
        let span = move |line: i32, from: f32| {
            let middle = ((line as f32 + 0.5) * size - from).abs();
            ((middle - size / 2.0).max(0.0).powi(2), (middle + size / 2.0).powi(2))
        };
        move |(x, y)| {
            let ((near_x, far_x), (near_y, far_y)) =
                (span(x, point[0]), span(y, point[self.second_axis]));
            let is_last = |line: i32| line == i32::MIN || line == i32::MAX;
            is_last(x)
                || is_last(y)
                || !(near_x + near_y > outer * outer || far_x + far_y + rise * rise < inner * inner)
        }
    }

    fn widen_bounds(&mut self, anchored: &Anchored) {
        let widen =
            |range: &mut Range<f32>, to: f32| *range = range.start.min(to)..range.end.max(to);
        widen(&mut self.radii, anchored.radius);
        widen(&mut self.heights, anchored.anchor[3 - self.second_axis]);
    }

    fn anchor_anew(&mut self, id: ActorId, anchored: Anchored) {
        let (key, member) = (self.cell(anchored.anchor), *self.member(&anchored));
        if self.cell(member.anchored.anchor) != key {
            self.remove(id);
            return self.insert(id, anchored);
        }
        self.widen_bounds(&anchored);
        self.cells.get_mut(&key).expect("a member has its cell")[member.at as usize] = anchored;
        self.members[id.slot_hint()] = Some(Member { anchored, ..member });
    }

    fn insert(&mut self, id: ActorId, anchored: Anchored) {
        self.widen_bounds(&anchored);
        let cell = self.cells.entry(self.cell(anchored.anchor)).or_default();
        self.members.resize(self.members.len().max(id.slot_hint() + 1), None);
        self.members[id.slot_hint()] =
            Some(Member { position: anchored.anchor, anchored, at: cell.len() as u32 });
        cell.push(anchored);
    }

    fn remove(&mut self, id: ActorId) -> Option<Anchored> {
        let member = self.members.get_mut(id.slot_hint())?.take()?;
        let key = self.cell(member.anchored.anchor);
        let cell = self.cells.get_mut(&key)?;
        cell.swap_remove(member.at as usize);
        if let Some(moved) = cell
            .get(member.at as usize)
            .and_then(|moved| self.members[moved.slot as usize].as_mut())
        {
            moved.at = member.at;
        }
        // Empty cells are kept for the next visitor, as long as they are not most of the grid.
        if cell.is_empty() && self.cells.len() > 4096 + 2 * self.members.len() {
            self.cells.remove(&key);
        }
        Some(member.anchored)
    }

    #[inline]
    fn member(&self, actor: &Anchored) -> &Member {
        self.members[actor.slot as usize].as_ref().expect("cells and rims hold only members")
    }
}

/// The actors whose cull distances lie between two powers of two.
pub(super) struct Grid {
    slack: f32,
    cells: Cells,
    views: Vec<GridView>,
    /// The anchored views in order of x, to find those near an actor. Emptied when it is out of date.
    by_x: Vec<(f32, usize)>,
    has_moved: bool,
    /// The players and actor slots that this flush has found it must judge.
    crossings: Vec<(PlayerId, u32)>,
}

impl Grid {
    /// A grid for cull distances up to two to the power of `scale`.
    pub fn new(scale: i32, y_is_up: bool) -> Self {
        let most = 2f32.powi(scale).min(f32::MAX);
        let cells = Cells {
            size: most / 8.0,
            second_axis: 1 + usize::from(y_is_up),
            cells: FxHashMap::default(),
            members: Vec::new(),
            radii: f32::MAX..0.0,
            heights: f32::MAX..f32::MIN,
        };
        Self {
            slack: most / 128.0,
            cells,
            views: Vec::new(),
            by_x: Vec::new(),
            has_moved: false,
            crossings: Vec::new(),
        }
    }

    pub fn add_view(&mut self, scene: &Scene<'_>, player: PlayerId) {
        let position = scene.viewpoint(player).unwrap_or_default();
        let (rims, is_stale) = Default::default();
        self.views.push(GridView { player, anchor: None, position, rims, is_stale });
    }

    pub fn remove_view(&mut self, player: PlayerId) {
        self.views.retain(|view| view.player != player);
        self.by_x.clear();
    }

    /// Adds an actor. The caller judges it for all players.
    pub fn insert(&mut self, id: ActorId, position: Point, radius: f32) {
        let anchored =
            Anchored { anchor: position, radius, slot: id.slot_hint() as u32, is_restless: false };
        self.cells.insert(id, anchored);
        for view in
            self.views.iter_mut().filter(|view| view.zone(&anchored, self.slack) == Zone::Rim)
        {
            view.add_to_rim(anchored, position);
        }
    }

    pub fn remove(&mut self, id: ActorId) {
        let Some(anchored) = self.cells.remove(id) else { return };
        for view in
            self.views.iter_mut().filter(|view| view.zone(&anchored, self.slack) == Zone::Rim)
        {
            view.remove_from_rim(&anchored);
        }
    }

    #[inline]
    pub fn on_moved(&mut self, scene: &Scene<'_>, id: ActorId) {
        let (Some(position), Some(Some(member))) =
            (scene.position(id), self.cells.members.get_mut(id.slot_hint()))
        else {
            return;
        };
        member.position = position;
        self.has_moved = true;
        let old = member.anchored;
        if old.is_restless && !has_strayed(position, old.anchor, self.slack, old.slot) {
            return;
        }
        let new = Anchored { anchor: position, is_restless: true, ..old };
        self.cells.anchor_anew(id, new);
        let reach = old.radius + 3.0 * self.slack + distance_squared(position, old.anchor).sqrt();
        if self.by_x.is_empty() {
            let xs = self.views.iter().map(|view| view.anchor.map_or(f32::NAN, |anchor| anchor[0]));
            self.by_x.extend(xs.zip(0..).filter(|(x, _)| !x.is_nan()));
            self.by_x.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        let first = self.by_x.partition_point(|&(x, _)| x < position[0] - reach);
        for &(_, at) in self.by_x[first..].iter().take_while(|(x, _)| *x <= position[0] + reach) {
            let view = &mut self.views[at];
            let (before, after) = (view.zone(&old, self.slack), view.zone(&new, self.slack));
            if before == after && before != Zone::Rim {
                continue;
            }
            if before == Zone::Rim {
                view.remove_from_rim(&old);
            }
            if after == Zone::Rim {
                view.add_to_rim(new, position);
            }
            self.crossings.push((view.player, old.slot));
        }
    }

    /// Call it after removing and moving actors, and before inserting any.
    pub fn sweep_rims(&mut self) {
        let is_current = |OnRim { actor, .. }: &OnRim| {
            self.cells.members[actor.slot as usize].is_some_and(|member| member.anchored == *actor)
        };
        for view in &mut self.views {
            for (rim, is_stale) in view.rims.iter_mut().zip(&mut view.is_stale) {
                if std::mem::take(is_stale) {
                    rim.retain(is_current);
                }
            }
        }
    }

    pub fn update_views(&mut self, scene: &mut Scene<'_>) {
        let reach = self.cells.radii.end + 3.0 * self.slack;
        for at in 0..self.views.len() {
            if let Some(next) = self.views.get(at + 1).filter(|_| self.has_moved) {
                next.rims.iter().for_each(|rim| cache::prefetch(&rim[..]));
            }
            let view = &mut self.views[at];
            let position = scene.viewpoint(view.player).unwrap_or_default();
            let previous = std::mem::replace(&mut view.position, position);
            let number = view.player.number();
            if view.anchor.is_none_or(|anchor| has_strayed(position, anchor, self.slack, number)) {
                self.by_x.clear();
                anchor_view(view, previous, &self.cells, self.slack, reach, &mut self.crossings);
                continue;
            }
            let mut measure = |on_rim: &mut OnRim, place: Point| {
                let is_in_range = on_rim.actor.reaches(place, position);
                if std::mem::replace(&mut on_rim.was_in_range, is_in_range) != is_in_range {
                    self.crossings.push((view.player, on_rim.actor.slot));
                }
            };
            if position != previous {
                view.rims[0].iter_mut().for_each(|on_rim| measure(on_rim, on_rim.actor.anchor));
            }
            if position != previous || self.has_moved {
                view.rims[1]
                    .iter_mut()
                    .for_each(|on_rim| measure(on_rim, self.cells.member(&on_rim.actor).position));
            }
        }
        self.has_moved = false;
        scene.refresh_slots(&self.crossings);
        self.crossings.clear();
    }
}

/// Whether something needs a new anchor. Each `number` uses its own share of the slack, or all that
/// start together at one speed would need theirs in the same tick.
#[inline]
fn has_strayed(position: Point, anchor: Point, slack: f32, number: u32) -> bool {
    let share = 1.0 - (number.wrapping_mul(0x9e37_79b9) >> 24) as f32 / 512.0;
    distance_squared(position, anchor) > (slack * share) * (slack * share)
}

/// Anchors a view where it is, having been at `previous`, and lists the actors that this may affect.
fn anchor_view(
    view: &mut GridView,
    previous: Point,
    cells: &Cells,
    slack: f32,
    reach: f32,
    crossings: &mut Vec<(PlayerId, u32)>,
) {
    let old_anchor = view.anchor.replace(view.position);
    view.rims.iter_mut().for_each(Vec::clear);
    let shift = |from: Point| distance_squared(from, view.position).sqrt();
    // A new view comes from infinitely far. Valgrind objects to what is compiled from `Option::filter` here.
    let band = shift(old_anchor.unwrap_or([f32::INFINITY; 3])).max(shift(previous)) + 2.1 * slack;
    let band = if band < 32.0 * slack { band } else { f32::INFINITY };
    let all_in =
        |[xs, ys]: [RangeInclusive<i32>; 2]| xs.flat_map(move |x| ys.clone().map(move |y| (x, y)));
    let [xs, ys] = cells.around(view.position, reach);
    let left_behind = old_anchor.into_iter().flat_map(|anchor| all_in(cells.around(anchor, reach)));
    let left_behind = left_behind.filter(|(x, y)| !(xs.contains(x) && ys.contains(y)));
    let is_near_edge = cells.near_edges(view.position, band);
    let near =
        all_in([xs.clone(), ys.clone()]).chain(left_behind).filter(|&cell| is_near_edge(cell));
    let near = SmallVec::<[_; 128]>::from_iter(near.filter_map(|cell| cells.cells.get(&cell)));
    near.iter().take(2).for_each(|cell| cache::prefetch(&cell[..]));
    for (at, &cell) in near.iter().enumerate() {
        if let Some(ahead) = near.get(at + 2) {
            cache::prefetch(&ahead[..]);
        }
        for_edges_near(cell, view.position, band, |actor| {
            let zone = actor.zone(view.position, slack);
            let may_have_changed = if actor.is_restless {
                zone == Zone::Rim
                    || zone != old_anchor.map_or(Zone::Outside, |anchor| actor.zone(anchor, slack))
            } else {
                actor.reaches(actor.anchor, view.position)
                    != (old_anchor.is_some() && actor.reaches(actor.anchor, previous))
            };
            if zone == Zone::Rim {
                view.add_to_rim(
                    *actor,
                    if actor.is_restless { cells.member(actor).position } else { actor.anchor },
                );
            }
            if may_have_changed {
                crossings.push((view.player, actor.slot));
            }
        });
    }
}
