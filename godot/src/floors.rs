//! Finding the floors below a physics body of either dimension.

use godot::classes::{
    CircleShape2D, KinematicCollision2D, KinematicCollision3D, PhysicsBody2D, PhysicsBody3D,
    PhysicsServer2D, PhysicsServer3D, PhysicsShapeQueryParameters2D, PhysicsShapeQueryParameters3D,
    SphereShape3D,
};
use godot::prelude::*;

use crate::character::Character;

/// The pixels that count as a metre in 2D.
const PIXELS: real = 100.0;
/// The metres above a floor at which any body but a character is on it. A vehicle's wheels are only rays.
const CLEARANCE: real = 1.0;

pub enum Body {
    Flat(Gd<PhysicsBody2D>),
    Solid(Gd<PhysicsBody3D>),
}

struct Floor {
    body: Rid,
    is_moving: bool,
    metres: real,
    /// Its node, if that is among the body's platform layers.
    platform: Option<Gd<Node>>,
}

impl Body {
    pub fn of(root: &Gd<Node>) -> Option<Self> {
        let flat = root.clone().try_cast().map(Self::Flat);
        flat.or_else(|root| root.try_cast().map(Self::Solid)).ok()
    }

    fn node(&self) -> Gd<Node> {
        match self {
            Self::Flat(body) => body.clone().upcast(),
            Self::Solid(body) => body.clone().upcast(),
        }
    }

    pub fn character(&self) -> Option<Character> {
        Character::of(&self.node())
    }

    /// The layers that can carry it. Only a character has a choice.
    fn platform_layers(&self) -> u32 {
        self.node().get("platform_floor_layers").try_to().unwrap_or(u32::MAX)
    }

    pub fn is_on_moving_floor(&mut self) -> bool {
        match self.character() {
            Some(character) => character.is_floor_moving() == Some(true),
            None => self.probe().is_some_and(|it| it.is_moving && it.metres < CLEARANCE),
        }
    }

    /// What it stands on, or would fall onto within a second, if that is among its platform layers.
    pub fn floor_below(&mut self) -> Option<Gd<Node>> {
        self.probe()?.platform
    }

    /// The same for a body that Godot carries. Of a character's two floors, it gives the one that Godot has taken.
    pub fn platform_below(&mut self) -> Option<Gd<Node>> {
        const MOST_FLOORS: usize = 4;
        let is_carried = self.character().and_then(|it| it.is_floor_moving());
        let (mut passed, mut floor) = (Vec::new(), self.probe());
        while let Some(wrong) = floor.take_if(|it| is_carried == Some(!it.is_moving))
            && passed.len() < MOST_FLOORS
        {
            self.set_passes(*passed.push_mut(wrong.body), true);
            floor = self.probe();
        }
        passed.into_iter().for_each(|it| self.set_passes(it, false));
        floor?.platform
    }

    fn probe(&mut self) -> Option<Floor> {
        let layers = self.platform_layers();
        macro_rules! probe {
            ($body:ident, $collision:ty, $vector:ty, $metre:expr) => {{
                let (hit, from) = (<$collision>::new_gd(), $body.get_global_transform());
                let (gravity, up) = ($body.get_gravity(), $body.get("up_direction"));
                let down = up.try_to().map_or(gravity.normalized_or_zero(), |it: $vector| -it);
                let snap: real = $body.get("floor_snap_length").try_to().unwrap_or(0.0);
                let way = down * snap.max(gravity.length() / 2.0);
                let has_hit = $body.test_move_ex(from, way).collision(&hit).done();
                let floor = has_hit.then(|| hit.get_collider())??;
                let layer = floor.get("collision_layer").try_to().unwrap_or(u32::MAX);
                Some(Floor {
                    body: hit.get_collider_rid(),
                    is_moving: !hit.get_collider_velocity().is_zero_approx(),
                    metres: hit.get_travel().length() / $metre,
                    platform: floor.try_cast().ok().filter(|_| layer & layers != 0),
                })
            }};
        }
        match self {
            Self::Flat(body) => probe!(body, KinematicCollision2D, Vector2, PIXELS),
            Self::Solid(body) => probe!(body, KinematicCollision3D, Vector3, 1.0),
        }
    }

    fn set_passes(&self, other: Rid, passes: bool) {
        macro_rules! set {
            ($body:ident, $server:ty) => {
                match (<$server>::singleton(), passes) {
                    (mut it, true) => it.body_add_collision_exception($body.get_rid(), other),
                    (mut it, false) => it.body_remove_collision_exception($body.get_rid(), other),
                }
            };
        }
        match self {
            Self::Flat(body) => set!(body, PhysicsServer2D),
            Self::Solid(body) => set!(body, PhysicsServer3D),
        }
    }

    /// The bodies of its platform layers that it could stand on or hop over at this global position.
    pub fn floors_near(&self, position: &Variant) -> Vec<Gd<Node>> {
        const METRES: real = 5.0;
        /// Each tile of a map is one.
        const MOST_SHAPES: i32 = 4096;
        macro_rules! find {
            ($body:ident, $world:ident, $query:ty, $shape:ty, $metre:expr) => {{
                let (mut query, mut ball) = (<$query>::new_gd(), <$shape>::new_gd());
                ball.set_radius(METRES * $metre);
                query.set_shape(&ball);
                let origin = query.get_transform();
                query.set_transform(origin.translated(position.to()));
                query.set_collision_mask(self.platform_layers());
                let space = $body.$world().and_then(|it| it.get_direct_space_state());
                space.map(|mut it| it.intersect_shape_ex(&query).max_results(MOST_SHAPES).done())
            }};
        }
        let hits = match self {
            Self::Flat(body) => {
                find!(body, get_world_2d, PhysicsShapeQueryParameters2D, CircleShape2D, PIXELS)
            }
            Self::Solid(body) => {
                find!(body, get_world_3d, PhysicsShapeQueryParameters3D, SphereShape3D, 1.0)
            }
        };
        let hits = hits.iter().flat_map(Array::iter_shared);
        hits.filter_map(|it| it.get("collider")?.try_to().ok()).collect()
    }
}
