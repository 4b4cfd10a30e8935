//! A script's `@rpc` methods as RPCs.

use bunchwire::schema::{Class, Field, Kind, RpcInfo, Target, ValueError, ValueWriter};
use bunchwire::{Call, ToValue};
use godot::classes::multiplayer_api::RpcMode;
use godot::classes::multiplayer_peer::TransferMode;
use godot::prelude::*;

use super::field::whole_type;
use super::precision::Precision;
use super::reflect::{self, Signature, entry};
use crate::error::{Result, error};
use crate::stage::NodeTable;
use crate::variant::{Outgoing, incoming};

/// The server calls one method on all clients or on one, which takes two RPCs. This marks the second.
const TO_OWNER: &str = "@owner";

pub struct Method {
    name: String,
    signature: Signature,
    is_for_server: bool,
    is_reliable: bool,
    calls_local: bool,
}

/// The arguments of a call that is being made.
pub struct Arguments<'a> {
    method: &'a Method,
    values: Vec<Variant>,
    nodes: &'a NodeTable,
}

impl Method {
    pub fn all_of(root: &Gd<Node>) -> Vec<Self> {
        let method = |(name, config): (String, AnyDictionary)| {
            let transfer = config.get(&"transfer_mode".to_variant());
            Some(Self {
                signature: reflect::signature(root, &name)?,
                is_for_server: entry::<i32>(&config, "rpc_mode") == RpcMode::ANY_PEER.ord(),
                is_reliable: transfer.is_none_or(|it| it == TransferMode::RELIABLE.to_variant()),
                calls_local: entry(&config, "call_local"),
                name,
            })
        };
        reflect::annotated_rpcs(root).into_iter().filter_map(method).collect()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn calls_local(&self) -> bool {
        self.calls_local
    }

    pub fn describe(&self) -> Result<Vec<RpcInfo>> {
        let arguments = self.signature.parameters.iter().enumerate().map(|(index, it)| {
            let kind = whole_type(it).and_then(|of| Precision::EXACT.kind_of(of));
            let kind = kind.map_err(|error| error.within(format!("{}({})", self.name, it.name)))?;
            let has_default = index >= self.signature.required;
            Ok(Field::new(&it.name, if has_default { Kind::Option(kind.into()) } else { kind }))
        });
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let rpc = |suffix, target| {
            let mut rpc = RpcInfo::new(format!("{}{suffix}", self.name), target, arguments.clone());
            rpc.reliable = self.is_reliable;
            rpc
        };
        Ok(match self.is_for_server {
            true => vec![rpc("", Target::Server)],
            false => vec![rpc("", Target::Multicast), rpc(TO_OWNER, Target::Client)],
        })
    }

    /// Whether it is the method for an RPC. A schema file's `Fired` is `fired`.
    pub fn runs(&self, rpc: &RpcInfo) -> bool {
        let name = rpc.name.trim_end_matches(TO_OWNER);
        name == self.name || GString::from(name).to_snake_case() == self.name.as_str()
    }

    /// Checks it against a class that a schema file may have described.
    pub fn check(&self, class: &Class) -> Result {
        let rpc = class.rpcs.iter().find(|it| self.runs(it));
        let sent = rpc.ok_or_else(|| error!("the schema has no such RPC"))?.args.fields();
        if sent.len() != self.signature.parameters.len() {
            return Err(error!("the schema gives it {} arguments", sent.len()));
        }
        for (sent, it) in sent.iter().zip(&self.signature.parameters) {
            let fits = incoming(&sent.kind.default_value(), it.declared, &NodeTable::default());
            fits.map_err(|error| error.within(&it.name))?;
        }
        Ok(())
    }

    pub fn arguments<'a>(
        &'a self,
        given: &VarArray,
        nodes: &'a NodeTable,
    ) -> Result<Arguments<'a>> {
        let Signature { parameters, required } = &self.signature;
        if !(*required..=parameters.len()).contains(&given.len()) {
            let wanted = given.len().clamp(*required, parameters.len());
            return Err(error!("it is given {} arguments, and takes {wanted}", given.len()));
        }
        for (value, it) in given.iter_shared().zip(parameters).filter(|(_, it)| it.has_typed_items)
        {
            if value.get_type() == it.declared && !value.call("is_typed", &[]).booleanize() {
                return Err(error!("{} needs typed items, as in `[1, 2] as Array[int]`", it.name));
            }
        }
        Ok(Arguments { method: self, values: given.iter_shared().collect(), nodes })
    }

    pub fn received(&self, call: &Call, nodes: &NodeTable) -> Result<VarArray> {
        let (values, mut given) = (call.value(), VarArray::new());
        for (index, (value, it)) in values.parts().zip(&self.signature.parameters).enumerate() {
            let argument = match self.may_be_left_out(index, value.kind()) {
                true => value.parts().next().map(|value| incoming(&value, it.declared, nodes)),
                false => Some(incoming(&value, it.declared, nodes)),
            };
            let Some(argument) = argument else { break };
            given.push(&argument.map_err(|error| error.within(&it.name))?);
        }
        Ok(given)
    }

    /// Only the script can work out a default, so an argument that has one is sent as an option.
    fn may_be_left_out(&self, index: usize, kind: &Kind) -> bool {
        index >= self.signature.required && matches!(kind, Kind::Option(_))
    }
}

impl ToValue for Arguments<'_> {
    fn write_value(&self, writer: ValueWriter<'_>) -> std::result::Result<(), ValueError> {
        let parameters = &self.method.signature.parameters;
        writer.parts(parameters.len(), |index, writer| {
            let (declared, nodes) = (parameters[index].declared, self.nodes);
            let given = self.values.get(index).map(|value| Outgoing { value, declared, nodes });
            match given {
                _ if self.method.may_be_left_out(index, writer.kind()) => given.write_value(writer),
                Some(given) => given.write_value(writer),
                None => Err(ValueError::new("the schema requires it")),
            }
        })
    }
}
