//! The spatial relevancy that both peers leave to the game.
//!
//! Only an actor near the rim of a client's view can enter or leave it in one tick, so after a
//! first full look each client tests just the cells that its rim crosses.

use bunchwire_bench::{Body, CULL_DISTANCE, Model, Workload};

/// The side of a cell, in metres.
const CELL: f32 = 40.0;
/// More than two actors close in a tick, plus the most that height adds to a distance at the rim.
const RIM: f32 = 2.0;

/// An actor that has come into a client's view, or left it.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub client: usize,
    pub actor: usize,
    pub visible: bool,
}

pub fn is_in_view(eye: [f32; 3], place: [f32; 3]) -> bool {
    let [x, y, z] = [0, 1, 2].map(|axis| place[axis] - eye[axis]);
    x * x + y * y + z * z <= CULL_DISTANCE * CULL_DISTANCE
}

pub struct Grid {
    half_side: f32,
    columns: usize,
    cells: Vec<Vec<u32>>,
    /// The cell of each moving actor.
    homes: Vec<usize>,
    /// By client, then by actor.
    seen: Vec<Vec<bool>>,
    crossings: Vec<Crossing>,
}

impl Grid {
    /// A world that every client sees all of needs no grid.
    pub fn new(workload: Workload, model: &Model) -> Option<Self> {
        if is_in_view([0.0; 3], [workload.side, workload.side, 0.0]) {
            return None;
        }
        assert_eq!(workload.replaced, 0, "the grid follows actors that move, not ones that spawn");
        let columns = (workload.side / CELL) as usize + 1;
        let view = |client| {
            let eye = model.viewpoint(client);
            model.bodies.iter().map(|body| is_in_view(eye, body.position)).collect()
        };
        let mut grid = Self {
            half_side: workload.side / 2.0,
            columns,
            cells: vec![Vec::new(); columns * columns],
            homes: Vec::new(),
            seen: (0..workload.clients).map(view).collect(),
            crossings: Vec::new(),
        };
        grid.homes = model.bodies.iter().map(|body| grid.cell(body)).collect();
        (0..).zip(&grid.homes).for_each(|(actor, &home)| grid.cells[home].push(actor));
        grid.homes.truncate(workload.moving);
        Some(grid)
    }

    pub fn sees(&self, client: usize, actor: usize) -> bool {
        self.seen[client][actor]
    }

    /// Follows one tick of the model.
    pub fn update(&mut self, model: &Model) -> &[Crossing] {
        for (actor, body) in model.bodies[..self.homes.len()].iter().enumerate() {
            let cell = self.cell(body);
            let home = std::mem::replace(&mut self.homes[actor], cell);
            if home != cell {
                self.cells[home].retain(|&other| other as usize != actor);
                self.cells[cell].push(actor as u32);
            }
        }
        self.crossings.clear();
        (0..self.seen.len()).for_each(|client| self.test_rim(client, model));
        &self.crossings
    }

    fn test_rim(&mut self, client: usize, model: &Model) {
        let (eye, inner, outer) =
            (model.viewpoint(client), CULL_DISTANCE - RIM, CULL_DISTANCE + RIM);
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
                    let visible = is_in_view(eye, model.bodies[actor].position);
                    if std::mem::replace(&mut self.seen[client][actor], visible) != visible {
                        self.crossings.push(Crossing { client, actor, visible });
                    }
                }
            }
        }
    }

    /// The row or column of a coordinate.
    fn line(&self, at: f32) -> usize {
        (((at + self.half_side) / CELL) as usize).min(self.columns - 1)
    }

    fn cell(&self, body: &Body) -> usize {
        self.line(body.position[1]) * self.columns + self.line(body.position[0])
    }

    /// The squares of the least and greatest distance from a coordinate to a row or column.
    fn squared_span(&self, line: usize, from: f32) -> (f32, f32) {
        let middle = ((line as f32 + 0.5) * CELL - self.half_side - from).abs();
        ((middle - CELL / 2.0).max(0.0).powi(2), (middle + CELL / 2.0).powi(2))
    }
}

#[cfg(test)]
mod tests {
    use bunchwire_bench::WORKLOADS;

    use super::*;

    #[test]
    fn the_grid_agrees_with_a_full_scan_in_every_tick() {
        let workload = Workload { clients: 5, actors: 4000, side: 1000.0, ..WORKLOADS[1] };
        let mut model = Model::new(workload);
        let (mut grid, mut crossings) = (Grid::new(workload, &model).unwrap(), 0);
        for _ in 0..300 {
            model.advance();
            crossings += grid.update(&model).len();
            assert!(grid.seen == Grid::new(workload, &model).unwrap().seen);
        }
        assert!(crossings > 100);
    }
}
