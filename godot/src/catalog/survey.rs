//! Looking through a game's scenes and maps for actors.

use godot::prelude::*;

use super::listing::Listing;
use crate::classes::BunchwireActor;
use crate::error::{Error, Result, error};

/// A scene's nodes, outside the tree, for as long as they are being looked at.
pub struct Specimen {
    pub scene: Gd<PackedScene>,
    pub root: Gd<Node>,
}

/// A class that has been found.
pub struct Found {
    pub listing: Listing,
    pub root: Gd<Node>,
    pub scene: Option<Gd<PackedScene>>,
    /// For messages.
    pub place: String,
}

pub struct SurveyedMap {
    pub specimen: Specimen,
    pub name: String,
    /// The root of each actor, and the index of its class among those found.
    pub actors: Vec<(Gd<Node>, usize)>,
}

#[derive(Default)]
pub struct Survey {
    pub classes: Vec<Found>,
    pub maps: Vec<SurveyedMap>,
    pub specimens: Vec<Specimen>,
}

impl Specimen {
    pub fn of(scene: &Gd<PackedScene>) -> Result<Self> {
        if scene.get_path().is_empty() {
            return Err(error!("a scene has no file: save it first"));
        }
        Ok(Self { scene: scene.clone(), root: instantiate(scene)? })
    }

    /// `player_ship.tscn` is `PlayerShip`.
    fn name(&self) -> String {
        self.scene.get_path().get_file().get_basename().to_pascal_case().to_string()
    }
}

impl Drop for Specimen {
    fn drop(&mut self) {
        self.root.clone().free();
    }
}

impl Survey {
    /// Gives the index of the scene's class.
    pub fn add_scene(&mut self, scene: &Gd<PackedScene>) -> Result<usize> {
        let path = scene.get_path();
        let is_it = |it: &Found| it.scene.as_ref().is_some_and(|it| it.get_path() == path);
        if let Some(index) = self.classes.iter().position(is_it) {
            return Ok(index);
        }
        let specimen = Specimen::of(scene)?;
        let (root, name) = (specimen.root.clone(), specimen.name());
        self.specimens.push(specimen);
        match &BunchwireActor::all_under(&root)[..] {
            [marker] if marker.get_parent().as_ref() == Some(&root) => {
                self.add_class(marker, name, Some(scene.clone()), path.to_string())
            }
            [_, _, ..] => Err(error!(
                "{path} has several BunchwireActor nodes. Keep the root's, and list the others' \
                 properties there, as in Gun:ammo, or add those scenes while the game runs"
            )),
            _ => Err(error!("{path} needs a BunchwireActor as a child of its root")),
        }
    }

    pub fn add_map(&mut self, scene: &Gd<PackedScene>) -> Result {
        let specimen = Specimen::of(scene)?;
        let (name, mut actors) = (specimen.name(), Vec::new());
        for marker in BunchwireActor::all_under(&specimen.root) {
            let root =
                marker.get_parent().ok_or_else(|| error!("a map's root is no actor's marker"))?;
            let path = specimen.root.get_path_to(&root);
            let is_instance = root != specimen.root && marker.get_owner().as_ref() == Some(&root);
            let class = if is_instance {
                self.add_scene(&try_load(&root.get_scene_file_path())?)?
            } else {
                let place = format!("{path} in {}", scene.get_path());
                self.add_class(&marker, format!("{name}/{path}"), None, place)?
            };
            actors.push((root, class));
        }
        self.maps.push(SurveyedMap { specimen, name, actors });
        Ok(())
    }

    fn add_class(
        &mut self,
        marker: &Gd<BunchwireActor>,
        name: String,
        scene: Option<Gd<PackedScene>>,
        place: String,
    ) -> Result<usize> {
        let listing = Listing::read(&name, marker).map_err(|problems| {
            Error::new(Vec::from_iter(problems.iter().map(Error::text)).join("; ")).within(&place)
        })?;
        let name = &listing.class.name;
        if let Some(other) = self.classes.iter().find(|it| it.listing.class.name == *name) {
            let other = &other.place;
            return Err(error!("{other} and {place} are both {name}: give one a network_name"));
        }
        let root = marker.get_parent().expect("a listing has been read from it");
        self.classes.push(Found { listing, root, scene, place });
        Ok(self.classes.len() - 1)
    }
}

pub fn instantiate(scene: &Gd<PackedScene>) -> Result<Gd<Node>> {
    scene.instantiate().ok_or_else(|| error!("{} cannot be instantiated", scene.get_path()))
}
