//! Playing on a server of another build.
//!
//! Each copy has an *original*, which is decoded by the server's schema. The values that arrive in that
//! are converted, and go on into the copy as if the server had sent them so.

use crate::channel::Fault;
use crate::codec::{Call, CallError, Decoder, EntryTarget, ReceivedRow, Relations, Request};
use crate::limits;
use crate::schema::mapping::{Mapping, Scope};
use crate::schema::{ActorId, Kind, Placed, Schema, SchemaError};
use crate::wire::{self, BitReader};

pub(super) struct Translator {
    /// That of the server's schema.
    decoder: Decoder,
    ours: Schema,
    mapping: Mapping,
    /// For each of the server's classes, the words of a new original.
    weights: Vec<usize>,
    /// Those of all originals.
    weight: usize,
}

/// An actor as the server has sent it.
pub(super) struct Original {
    class: usize,
    row: ReceivedRow,
    /// By property. Only the variable-size ones are here.
    contents: Vec<Vec<u64>>,
}

/// Values for a copy, each with the index of its property.
pub(super) type Converted = Vec<(usize, Vec<u64>)>;

impl Original {
    /// The server's index of its class.
    pub fn class(&self) -> usize {
        self.class
    }
}

impl Translator {
    pub fn new(theirs: Schema, ours: Schema) -> Result<Self, SchemaError> {
        Ok(Self {
            mapping: Mapping::new(&theirs, &ours, Scope::StateAndCalls)?,
            weights: theirs.classes().iter().map(|class| class.plainest_words()).collect(),
            weight: 0,
            decoder: Decoder::new(theirs),
            ours,
        })
    }

    pub fn server_schema(&self) -> &Schema {
        self.decoder.schema()
    }

    /// Our index of one of the server's classes.
    pub fn our_class(&self, class: usize) -> Option<usize> {
        self.mapping.class(class).map(|it| it.class)
    }

    pub fn new_original(&mut self, class: usize) -> Result<Original, Fault> {
        if self.weight + self.weights[class] > limits::SCHEMA_WORDS {
            return Err(Fault::Overflow("the server sent more values than a client holds"));
        }
        self.weight += self.weights[class];
        let (description, layout) = self.decoder.class(class);
        let contents = layout.default_contents(description);
        Ok(Original { class, row: ReceivedRow::new(layout), contents })
    }

    pub fn on_dropped(&mut self, original: &Original) {
        self.weight -= self.weights[original.class];
    }

    /// Returns the relations too, if the entry is whole.
    pub fn read_entry(
        &mut self,
        Original { class, row, .. }: &mut Original,
        tick: u64,
        is_spawn: bool,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<(Converted, Option<Relations>)> {
        let Self { decoder, ours, mapping, .. } = self;
        let mut values = Vec::new();
        let into = &mut EntryTarget::new(*class, row, tick, u64::MAX, |field| {
            values.extend(convert(ours, mapping, (*class, field.index), field.kind, field.words));
        });
        let relations =
            if is_spawn { decoder.read_whole(into, bits) } else { decoder.read_entry(into, bits) }?;
        Ok((values, relations))
    }

    pub fn read_contents(
        &self,
        original: &mut Original,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<Converted> {
        let held = |index: usize| &original.contents[index][..];
        let contents = self.decoder.read_contents(original.class, held, bits)?;
        Ok(contents.into_iter().filter_map(|it| self.set(original, it.index, it.words)).collect())
    }

    /// Gives an original the values of the server's level. `own` is the actor of that name in ours, and
    /// has the properties that the server lacks.
    pub fn place(
        &self,
        original: &mut Original,
        placed: &Placed,
        own: Option<&Placed>,
    ) -> Converted {
        let own = own.filter(|own| Some(own.class) == self.our_class(placed.class));
        let own = own.into_iter().flat_map(|own| own.properties.iter().cloned().enumerate());
        let theirs = placed.properties.iter().cloned().enumerate();
        own.chain(theirs.filter_map(|(index, words)| self.set(original, index, words))).collect()
    }

    fn set(
        &self,
        original: &mut Original,
        index: usize,
        words: Vec<u64>,
    ) -> Option<(usize, Vec<u64>)> {
        let (class, layout) = self.decoder.class(original.class);
        let kind = &class.properties[index].kind;
        let value = convert(&self.ours, &self.mapping, (original.class, index), kind, &words);
        match layout.fixed >> index & 1 {
            1 => original.row.set(layout, index, &words),
            _ => original.contents[index] = words,
        }
        value
    }

    /// `None` if this build lacks the class, the RPC, or a variant that the arguments cannot do without.
    pub fn read_call(
        &self,
        root: ActorId,
        (actor, original): (ActorId, &Original),
        bits: BitReader<'_>,
    ) -> wire::Result<Option<Call>> {
        let call = Call::read(self.server_schema(), root, actor, original.class, bits)?;
        let Some(class) = self.mapping.class(original.class) else { return Ok(None) };
        Ok(class.rpcs[call.rpc_index()].and_then(|rpc| call.convert(&self.ours, class.class, rpc)))
    }

    /// A call of ours, as the server has to get it.
    pub fn request(
        &self,
        original: &Original,
        ours: &Request<'_>,
    ) -> Result<Request<'_>, CallError> {
        let rpcs = &self.server_schema().classes()[original.class].rpcs;
        let index = self.mapping.class(original.class).and_then(|it| it.their_rpc(ours.index));
        let theirs = index.and_then(|index| ours.convert(rpcs, index));
        theirs.ok_or_else(|| CallError::ServerLacks(ours.info.name.clone()))
    }
}

/// The value of one of the server's properties, unless we lack that.
fn convert(
    ours: &Schema,
    mapping: &Mapping,
    (class, property): (usize, usize),
    kind: &Kind,
    words: &[u64],
) -> Option<(usize, Vec<u64>)> {
    let class = mapping.class(class)?;
    let (index, mut converted) = (class.properties[property]?, Vec::new());
    kind.convert(&ours.classes()[class.class].properties[index].kind, words, &mut converted);
    Some((index, converted))
}
