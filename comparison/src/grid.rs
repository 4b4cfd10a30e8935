//! The spatial relevancy that both peers leave to the game.
//!
//! Only an actor near the rim of a client's view can enter or leave it in one tick, so after a
//! first full look each client tests just the cells that its rim crosses.

use bunchwire_bench::Workload;

/// The cells along a client's reach.
const CELLS: f32 = 7.5;
/// More than two actors close in a tick, plus the most that height adds to a distance at the rim.
const RIM: f32 = 4.0;

pub type Point = [f32; 3];

/// An actor that has come into a client's view, or left it.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub client: usize,
    pub actor: usize,
    pub visible: bool,
}

pub fn is_in_view(eye: Point, place: Point, reach: f32) -> bool {
    let [x, y, z] = [0, 1, 2].map(|axis| place[axis] - eye[axis]);
    x * x + y * y + z * z <= reach * reach
}

pub struct Grid {
    reach: f32,
    half_side: f32,
    columns: usize,
    cells: Vec<Vec<u32>>,
    /// By actor, with its cell.
    places: Vec<(Point, usize)>,
    /// By client.
    eyes: Vec<Point>,
    /// By client, then by actor.
    seen: Vec<Vec<bool>>,
    crossings: Vec<Crossing>,
}

impl Grid {
    /// A grid with no actors, and a client at each of the `eyes`.
    pub fn new(workload: Workload, eyes: Vec<Point>) -> Self {
        // What flies may leave the world by a little.
        let (reach, half_side) = (workload.cull_distance(), workload.side / 2.0 + 40.0);
        let columns = (2.0 * half_side * CELLS / reach) as usize + 1;
        let (cells, seen) = (vec![Vec::new(); columns * columns], vec![Vec::new(); eyes.len()]);
        Self {
            reach,
            half_side,
            columns,
            cells,
            places: Vec::new(),
            eyes,
            seen,
            crossings: Vec::new(),
        }
    }

    pub fn sees(&self, client: usize, actor: usize) -> bool {
        self.seen[client][actor]
    }

    /// Adds an actor under the next number, or that of one that was removed.
    pub fn insert(&mut self, actor: usize, place: Point) {
        let cell = self.cell(place);
        self.cells[cell].push(actor as u32);
        self.places.resize(self.places.len().max(actor + 1), (place, cell));
        self.places[actor] = (place, cell);
        for (seen, &eye) in self.seen.iter_mut().zip(&self.eyes) {
            seen.resize(self.places.len(), false);
            seen[actor] = is_in_view(eye, place, self.reach);
        }
    }

    pub fn remove(&mut self, actor: usize) {
        self.cells[self.places[actor].1].retain(|&other| other as usize != actor);
    }

    pub fn move_actor(&mut self, actor: usize, place: Point) {
        let cell = self.cell(place);
        if cell != self.places[actor].1 {
            self.remove(actor);
            self.cells[cell].push(actor as u32);
        }
        self.places[actor] = (place, cell);
    }

    /// Moves the clients to their `eyes`, and returns the crossings since the last time.
    pub fn update(&mut self, eyes: impl Fn(usize) -> Point) -> &[Crossing] {
        self.crossings.clear();
        for client in 0..self.eyes.len() {
            self.eyes[client] = eyes(client);
            self.test_rim(client);
        }
        &self.crossings
    }

    fn test_rim(&mut self, client: usize) {
        let (eye, inner, outer) = (self.eyes[client], self.reach - RIM, self.reach + RIM);
        let [columns, rows] =
            [eye[0], eye[1]].map(|at| self.line(at - outer)..=self.line(at + outer));
        for row in rows {
            let (near_y, far_y) = self.squared_span(row, eye[1]);
            for column in columns.clone() {
                let (near_x, far_x) = self.squared_span(column, eye[0]);
                if near_x + near_y > outer * outer || far_x + far_y < inner * inner {
                    continue;
                }
                for &actor in &self.cells[row * self.columns + column] {
                    let actor = actor as usize;
                    let visible = is_in_view(eye, self.places[actor].0, self.reach);
                    if std::mem::replace(&mut self.seen[client][actor], visible) != visible {
                        self.crossings.push(Crossing { client, actor, visible });
                    }
                }
            }
        }
    }

    /// The row or column of a coordinate.
    fn line(&self, at: f32) -> usize {
        (((at + self.half_side) * CELLS / self.reach) as usize).min(self.columns - 1)
    }

    fn cell(&self, place: Point) -> usize {
        self.line(place[1]) * self.columns + self.line(place[0])
    }

    /// The squares of the least and greatest distance from a coordinate to a row or column.
    fn squared_span(&self, line: usize, from: f32) -> (f32, f32) {
        let side = self.reach / CELLS;
        let middle = ((line as f32 + 0.5) * side - self.half_side - from).abs();
        ((middle - side / 2.0).max(0.0).powi(2), (middle + side / 2.0).powi(2))
    }
}

#[cfg(test)]
mod tests {
    use bunchwire_bench::{Model, ROYALE};

    use super::*;

    #[test]
    fn the_grid_agrees_with_a_full_scan_in_every_tick() {
        let workload = Workload { clients: 5, actors: 4000, side: 1000.0, ..ROYALE };
        let filled = |model: &Model| {
            let mut grid = Grid::new(workload, (0..5).map(|it| model.viewpoint(it)).collect());
            (0..).zip(&model.bodies).for_each(|(at, body)| grid.insert(at, body.position));
            grid
        };
        let mut model = Model::new(workload);
        let (mut grid, mut crossings) = (filled(&model), 0);
        for _ in 0..300 {
            model.advance();
            (0..workload.moving).for_each(|at| grid.move_actor(at, model.bodies[at].position));
            crossings += grid.update(|client| model.viewpoint(client)).len();
            assert!(grid.seen == filled(&model).seen);
        }
        assert!(crossings > 100);
    }
}
