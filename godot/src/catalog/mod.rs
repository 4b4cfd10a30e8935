//! A game's scenes as a schema: each actor's scene is a class, and each map a level.

mod field;
mod listing;
mod method;
mod precision;
mod reflect;
mod scene_class;
mod survey;

use std::rc::Rc;

use bunchwire::play::Classes;
use bunchwire::schema::{Class, SchemaBuilder};
use bunchwire::{Level, Schema};
use godot::prelude::*;

pub use self::field::Source;
use self::listing::Listing;
pub use self::method::{Arguments, Method};
pub use self::precision::Precision;
pub use self::reflect::script_variables;
pub use self::scene_class::{ALL, Binding, Mask, SceneClass};
pub use self::survey::instantiate;
use self::survey::{Found, Survey, SurveyedMap};
use crate::classes::{BunchwireActor, Movement};
use crate::error::{Error, Result};
use crate::stage::{Properties, Space};
use crate::veils;

pub struct Catalog {
    schema: Schema,
    /// By their indices in the schema. A schema file may have classes that no scene shows.
    classes: Vec<Option<Rc<SceneClass>>>,
    maps: Vec<Map>,
}

pub struct Map {
    pub name: String,
    pub scene: Gd<PackedScene>,
    /// The path of each actor from the root, which is also its name in the level.
    pub actors: Vec<NodePath>,
}

impl Catalog {
    /// The schema is the `given` one, or else what the scenes describe.
    pub fn new(
        scenes: &[Gd<PackedScene>],
        maps: &[Gd<PackedScene>],
        given: Option<Schema>,
    ) -> Result<Self> {
        let mut survey = Survey::default();
        scenes.iter().try_for_each(|it| survey.add_scene(it).map(drop))?;
        maps.iter().try_for_each(|it| survey.add_map(it))?;
        let Survey { classes: found, maps, specimens: _kept } = survey;

        // A level holds its actors' values, which can be read only once their classes are bound.
        let (schema, described) = match given {
            Some(schema) => (schema, None),
            None => {
                let mut classes = found.iter().map(describe).collect::<Result<Vec<_>>>()?;
                if maps.iter().any(|it| !it.actors.is_empty()) {
                    classes.extend(veils::classes());
                }
                (builder_of(&classes).build()?, Some(classes))
            }
        };
        let bind = |Found { listing, root, scene, place }| {
            let class = SceneClass::bind(listing, (&root, scene), &schema);
            class.map(Rc::new).map_err(|error| error.within(place))
        };
        let bound = found.into_iter().map(bind).collect::<Result<Vec<_>>>()?;
        let schema = match described {
            Some(classes) => {
                let levels =
                    maps.iter().map(|it| level_of(it, &bound)).collect::<Result<Vec<_>>>()?;
                levels.into_iter().fold(builder_of(&classes), SchemaBuilder::level).build()?
            }
            None => schema,
        };

        let mut classes = vec![None; schema.classes().len()];
        bound.iter().for_each(|it| classes[it.index] = Some(it.clone()));
        let map = |SurveyedMap { specimen, name, actors }: &SurveyedMap| Map {
            name: name.clone(),
            scene: specimen.scene.clone(),
            actors: actors.iter().map(|(root, _)| specimen.root.get_path_to(root)).collect(),
        };
        Ok(Self { schema, classes, maps: maps.iter().map(map).collect() })
    }

    /// All that is wrong with one actor's scene, for the editor.
    pub fn problems_of(marker: &Gd<BunchwireActor>) -> Vec<Error> {
        let name = marker.get_parent().map(|it| it.get_name().to_string()).unwrap_or_default();
        let check = |listing: Listing| Ok(builder_of(&[listing.describe()?]).build()?);
        Listing::read(&name, marker).map_or_else(|all| all, |it| Vec::from_iter(check(it).err()))
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn class(&self, index: usize) -> Option<&Rc<SceneClass>> {
        self.classes.get(index)?.as_ref()
    }

    pub fn class_of_scene(&self, path: &GString) -> Option<&Rc<SceneClass>> {
        self.bound().find(|it| it.scene.as_ref().is_some_and(|it| it.get_path() == *path))
    }

    pub fn maps(&self) -> &[Map] {
        &self.maps
    }

    /// Those that are predicted, interpolated and rewound.
    pub fn classes_in_play(&self, steps_per_second: u32) -> Result<Classes> {
        self.bound().try_fold(Classes::new().with_rate(steps_per_second), |all, class| {
            Ok(match (class.movement == Movement::Predicted, class.masks.interpolated) {
                (true, _) => all.pawn_class(&self.schema, class.index)?,
                (false, 0) => all,
                (false, _) => all.interpolated_class(&self.schema, class.index)?,
            })
        })
    }

    /// Whether the ground is x and z.
    pub fn is_3d(&self) -> bool {
        let mut fields = self.bound().flat_map(|it| &it.properties).map(|it| &it.field);
        fields
            .any(|it| matches!(it.source, Source::Position) && it.declared == VariantType::VECTOR3)
    }

    fn bound(&self) -> impl Iterator<Item = &Rc<SceneClass>> {
        self.classes.iter().flatten()
    }
}

fn describe(found: &Found) -> Result<Class> {
    found.listing.describe().map_err(|error| error.within(&found.place))
}

fn builder_of(classes: &[Class]) -> SchemaBuilder {
    classes.iter().cloned().fold(Schema::builder(), SchemaBuilder::class)
}

fn level_of(map: &SurveyedMap, classes: &[Rc<SceneClass>]) -> Result<Level> {
    let top = &map.specimen.root;
    map.actors.iter().try_fold(Level::new(&map.name), |level, (root, class)| {
        let (name, class) = (top.get_path_to(root).to_string(), &classes[*class]);
        let properties = Properties::new(root, class.clone());
        properties.set_space(Space::in_map(root, top));
        let place = format_args!("{name} in {}", map.specimen.scene.get_path()).to_string();
        let values = properties.to_json().map_err(|error| error.within(place))?;
        let is_dormant = BunchwireActor::of(root).is_some_and(|it| it.bind().tuning().is_dormant);
        Ok(level.place_named(name, &class.name, values, is_dormant))
    })
}
