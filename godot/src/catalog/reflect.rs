//! What a node and its script declare. It asks the script itself, which the editor does not run.

use godot::builtin::VariantType as Type;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};

/// A property or a parameter.
pub struct Variable {
    pub name: String,
    pub declared: Type,
    /// For an object.
    pub class: StringName,
    /// It is as `Array[int]`, and takes no array without a type.
    pub has_typed_items: bool,
}

pub struct Signature {
    pub parameters: Vec<Variable>,
    /// How many of them have no default.
    pub required: usize,
}

impl Variable {
    fn of(info: &AnyDictionary) -> Self {
        let (declared, class) = (Type::from_ord(entry(info, "type")), entry(info, "class_name"));
        let hints = [PropertyHint::ARRAY_TYPE, PropertyHint::DICTIONARY_TYPE].map(|it| it.ord());
        Self {
            name: entry(info, "name"),
            declared,
            class,
            has_typed_items: hints.contains(&entry(info, "hint")),
        }
    }
}

/// An entry of one of Godot's descriptions, or else the default.
pub fn entry<T: FromGodot + Default>(info: &AnyDictionary, key: &str) -> T {
    info.get(&key.to_variant()).and_then(|it| it.try_to_relaxed().ok()).unwrap_or_default()
}

pub fn variable(node: &Gd<Node>, name: &str) -> Option<Variable> {
    let is_it = |it: &Variable| it.name == name;
    let own = script_variables(node).into_iter().find(is_it);
    own.or_else(|| variables(&node.get_property_list()).into_iter().find(is_it))
}

pub fn script_variables(node: &Gd<Node>) -> Vec<Variable> {
    node.get_script().map(|it| variables(&it.get_script_property_list())).unwrap_or_default()
}

fn variables(list: &Array<VarDictionary>) -> Vec<Variable> {
    let headings =
        PropertyUsageFlags::CATEGORY | PropertyUsageFlags::GROUP | PropertyUsageFlags::SUBGROUP;
    let is_variable = |it: &VarDictionary| entry::<i64>(it, "usage") as u64 & headings.ord() == 0;
    list.iter_shared().filter(is_variable).map(|it| Variable::of(&it)).collect()
}

/// That of a method of the node's script.
pub fn signature(node: &Gd<Node>, name: &str) -> Option<Signature> {
    let methods = node.get_script()?.get_script_method_list();
    let info = methods.iter_shared().find(|it| entry::<String>(it, "name") == name)?;
    let list = |key| info.get(key).and_then(|it| it.try_to::<AnyArray>().ok());
    let parameters = Vec::from_iter(list("args")?.iter_shared().map(|it| Variable::of(&it.to())));
    let required = parameters.len().saturating_sub(list("default_args")?.len());
    Some(Signature { parameters, required })
}

/// Each method with `@rpc`, and what that says, in the order of their names.
pub fn annotated_rpcs(node: &Gd<Node>) -> Vec<(String, AnyDictionary)> {
    let config =
        node.get_script().and_then(|it| it.get_rpc_config().try_to::<AnyDictionary>().ok());
    let entries = config.iter().flat_map(|it| it.iter_shared());
    let mut all = Vec::from_iter(entries.map(|(name, config)| (name.to_string(), config.to())));
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}
