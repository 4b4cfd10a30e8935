use bunchwire::schema::Condition;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};

use crate::catalog::Precision;
use crate::error::{Result, error};

#[derive(GodotConvert, Var, Export, Clone, Copy, Default)]
#[godot(via = i64)]
pub enum Audience {
    #[default]
    Everybody,
    OwnerOnly,
    AllButOwner,
    AtSpawnOnly,
    WhenRevealed,
}

/// One replicated property, or one input, in the lists of a `BunchwireActor`.
///
/// Its type is that of the variable. Numbers, vectors, quaternions and colours are sent in a few bits. A variable
/// of a node's type is sent as a reference to an actor. Arrays, dictionaries and the rest are sent whole when they
/// change.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct BunchwireProperty {
    /// A property of the scene's root, such as `health` or `rotation:y`, or of a child, such as `Head:rotation:x`.
    /// A whole `rotation` in 3D is sent as the node's `quaternion`.
    #[export]
    #[var(set = set_property)]
    property: GString,
    /// What floats are rounded to, in radians for an angle. Coarser is cheaper, and 0 keeps every digit.
    #[export(range = (0.0, 1.0, 0.000001, or_greater))]
    #[init(val = Precision::USUAL.step)]
    precision: f64,
    /// Who gets it. With When Revealed nobody does until `reveal` is called, so that also keeps a server's own
    /// variable in its checkpoint.
    #[export]
    condition: Audience,
    /// Whether clients move its floats evenly from one update to the next. Otherwise it is set when it arrives.
    #[export]
    #[init(val = true)]
    interpolate: bool,

    /// The least value. If it equals `maximum` there is no range, except that an input's floats are then -1 to 1.
    #[export_group(name = "Range")]
    #[export]
    minimum: f64,
    /// The greatest value. A range saves bits, and bounds what a client can send. An int without one takes 64 bits.
    #[export]
    maximum: f64,
    /// It is in radians, wraps into -PI to PI, and is interpolated the short way. A node's `rotation` always is.
    #[export]
    angle: bool,

    /// The client that owns the actor sets it, and the server checks it with the script's `_check_write`.
    #[export_group(name = "Advanced")]
    #[export]
    owner_writes: bool,
    /// Its name in the schema, if that is not its path.
    #[export]
    network_name: GString,

    suggestions: GString,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for BunchwireProperty {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        if property.property_name == "property" {
            property.hint_info.hint = PropertyHint::ENUM_SUGGESTION;
            property.hint_info.hint_string = self.suggestions.clone();
        }
    }
}

#[godot_api]
impl BunchwireProperty {
    /// Sets `property`, which is also the name that the inspector shows.
    #[func]
    fn set_property(&mut self, path: GString) {
        self.property = path.clone();
        self.base_mut().set_name(&path);
    }
}

impl BunchwireProperty {
    pub fn path(&self) -> String {
        self.property.to_string()
    }

    pub fn alias(&self) -> Option<String> {
        (!self.network_name.is_empty()).then(|| self.network_name.to_string())
    }

    pub fn precision(&self, is_rotation: bool) -> Result<Precision> {
        let Self { precision: step, minimum, maximum, angle, .. } = *self;
        if !(step >= 0.0 && minimum <= maximum) {
            return Err(error!("its precision is below 0, or its minimum above its maximum"));
        }
        let range = (minimum < maximum).then_some(minimum..=maximum);
        Ok(Precision { step, range, is_angle: angle || is_rotation })
    }

    pub fn condition(&self) -> Condition {
        match self.condition {
            Audience::Everybody => Condition::Always,
            Audience::OwnerOnly => Condition::OwnerOnly,
            Audience::AllButOwner => Condition::SkipOwner,
            Audience::AtSpawnOnly => Condition::InitialOnly,
            Audience::WhenRevealed => Condition::PerPlayer,
        }
    }

    pub fn interpolates(&self) -> bool {
        self.interpolate
    }

    pub fn is_owner_written(&self) -> bool {
        self.owner_writes
    }

    /// The paths that the inspector offers, with commas between.
    pub fn suggest(&mut self, paths: &GString) {
        self.suggestions = paths.clone();
    }
}
