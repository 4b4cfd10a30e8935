//! `#[derive(Actor)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{DeriveInput, Error, Ident, Result, Type};

use crate::attributes::{Allowed, Attributes, Takes, cast, optional, variant_of};
use crate::field::{self, Field, Fields};

const ATTRIBUTES: &[Allowed] = &[
    ("name", Takes::Text("Crate")),
    ("cull_distance", Takes::Expr("150.0")),
    ("always_relevant", Takes::Nothing),
    ("only_relevant_to_owner", Takes::Nothing),
    ("use_owner_relevancy", Takes::Nothing),
    ("priority", Takes::Expr("3.0")),
    ("update_frequency", Takes::Expr("10.0")),
    ("full_rate_distance", Takes::Expr("30.0")),
    ("y_up", Takes::Nothing),
    ("rpcs", Takes::Types("Poke, Tell")),
];

const RELEVANCIES: &[&str] =
    &["cull_distance", "always_relevant", "only_relevant_to_owner", "use_owner_relevancy"];

const CONDITIONS: &[&str] = &[
    "initial_only",
    "owner_only",
    "skip_owner",
    "simulated_only",
    "autonomous_only",
    "custom",
    "per_player",
];

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let attributes = Attributes::parse(&input.attrs, ATTRIBUTES, "an actor")?;
    let fields = properties(input)?;
    let (name, class) = (attributes.name_or(ident), class(&attributes, &fields)?);
    let (constants, rpcs) = (constants(ident, &fields), rpcs(ident, attributes.types("rpcs"))?);

    let each = || fields.sent.iter().enumerate();
    let writes = each().map(|(index, field @ Field { member, .. })| {
        let write = field.write(quote!(&self.#member), quote!(kind));
        quote!(#index => #write,)
    });
    // A class with more properties than a mask has bits is refused when the schema is built.
    let masked_writes =
        each().take(u64::BITS as usize).map(|(index, field @ Field { member, .. })| {
            let write = field.write(quote!(&self.#member), quote!(&class.properties[#index].kind));
            quote!(if mask >> #index & 1 != 0 { #write; ends[#index] = out.len(); })
        });
    let reads = each().map(|(index, field @ Field { member, .. })| {
        let read = field.read(quote!(kind), quote!(&mut &*words));
        quote!(#index => self.#member = #read,)
    });
    let construct = fields.construct(quote!(Self), |index, field| {
        let read = field.read(quote!(kind), quote!(&mut words));
        quote!({ let (kind, mut words) = property(#index); #read })
    });
    let no_such_property = quote!(_ => ::core::panic!("{} has no such property", #name));

    Ok(quote! {
        #[automatically_derived]
        impl ::bunchwire::schema::Actor for #ident {
            const CLASS_NAME: &'static str = #name;

            fn class() -> ::bunchwire::schema::Class {
                #class
            }

            #[inline]
            fn write_property(
                &self,
                index: usize,
                kind: &::bunchwire::schema::Kind,
                out: &mut ::std::vec::Vec<u64>,
            ) {
                match index { #(#writes)* #no_such_property }
            }

            #[inline]
            fn write_properties(
                &self,
                class: &::bunchwire::schema::Class,
                mask: u64,
                out: &mut ::std::vec::Vec<u64>,
                ends: &mut [usize],
            ) {
                #(#masked_writes)*
            }

            #[inline]
            fn read_property(&mut self, index: usize, kind: &::bunchwire::schema::Kind, words: &[u64]) {
                match index { #(#reads)* #no_such_property }
            }

            #[inline]
            fn from_properties<'a>(
                property: &mut dyn ::core::ops::FnMut(usize) -> (&'a ::bunchwire::schema::Kind, &'a [u64]),
            ) -> Self {
                #construct
            }
        }

        #constants
        #rpcs
    })
}

/// What an actor's field may have, besides the attributes of any value.
pub fn field_flags() -> Vec<Allowed> {
    let flags = ["position", "orientation", "teleports", "owner_writes"].iter().chain(CONDITIONS);
    flags.map(|&name| (name, Takes::Nothing)).collect()
}

fn properties(input: &DeriveInput) -> Result<Fields> {
    let fields = field::of_plain_struct(input, "an actor")?;
    let is_tuple = matches!(fields, syn::Fields::Unnamed(_));
    if is_tuple && fields.len() > 1 {
        return Err(Error::new_spanned(fields, "properties go by name: give each field one"));
    }
    let mut fields = Fields::parse(input, fields, &field_flags(), "an actor's field")?;
    // An engine's component is often a newtype, such as `Health(u8)`.
    if let (true, [only]) = (is_tuple, &mut fields.sent[..]) {
        only.name = "value".into();
    }
    Ok(fields)
}

/// The body of `Actor::class`.
fn class(attributes: &Attributes, fields: &Fields) -> Result<TokenStream> {
    let properties = fields.sent.iter().map(property).collect::<Result<Vec<_>>>()?;
    let rpcs = attributes.types("rpcs");
    let position = marked(fields, "position", "give this a `step` and a `range` instead")?;
    let orientation = optional(marked(fields, "orientation", "remove one")?);
    let teleports = optional(marked(fields, "teleports", "remove one")?);
    let y_up = attributes.has("y_up");
    let number = |name| attributes.expr(name).map(|number| cast(number, quote!(f32)));

    let chosen = attributes.one_of(RELEVANCIES)?.map(Ident::to_string);
    let relevancy = match (chosen.as_deref(), number("cull_distance")) {
        (_, Some(distance)) => quote!(Within(#distance)),
        (Some("only_relevant_to_owner"), _) => quote!(OwnerOnly),
        (Some("use_owner_relevancy"), _) => quote!(WithOwner),
        (None, _) if position.is_some() => quote!(NEARBY),
        _ => quote!(Always),
    };
    let priority = number("priority").into_iter();
    let (position, update_frequency) = (optional(position), optional(number("update_frequency")));
    let full_rate_distance = optional(number("full_rate_distance"));
    Ok(quote! {
        let mut class = ::bunchwire::schema::Class::new(<Self as ::bunchwire::schema::Actor>::CLASS_NAME);
        class.properties = ::std::vec![#(#properties),*];
        class.rpcs = ::std::vec![#(<#rpcs as ::bunchwire::schema::Rpc>::info()),*];
        class.position = #position;
        class.orientation = #orientation;
        class.y_up = #y_up;
        class.teleports = #teleports;
        class.relevancy = ::bunchwire::schema::Relevancy::#relevancy;
        #(class.priority = #priority;)*
        class.update_frequency = #update_frequency;
        class.full_rate_distance = #full_rate_distance;
        class
    })
}

fn property(field: &Field) -> Result<TokenStream> {
    let (name, kind, owner_writes) =
        (&field.name, field.kind(), field.attributes.has("owner_writes"));
    let condition =
        field.attributes.one_of(CONDITIONS)?.map_or(format_ident!("Always"), variant_of);
    Ok(quote!({
        let mut property = ::bunchwire::schema::Property::new(#name, #kind);
        property.condition = ::bunchwire::schema::Condition::#condition;
        property.owner_writes = #owner_writes;
        property
    }))
}

/// The index of the property that is marked with `role`, as only one may be.
fn marked(fields: &Fields, role: &str, fix: &str) -> Result<Option<usize>> {
    let spans = fields.sent.iter().map(|field| field.attributes.span(role));
    let mut marked = spans.enumerate().filter_map(|(index, span)| Some((index, span?)));
    match (marked.next(), marked.next()) {
        (Some((first, _)), Some((_, second))) => {
            let first = &fields.sent[first].name;
            Err(Error::new(second, format!("`{first}` is the {role} already: {fix}")))
        }
        (only, _) => Ok(only.map(|(index, _)| index)),
    }
}

/// A `Prop` constant for each property.
fn constants(actor: &Ident, fields: &Fields) -> TokenStream {
    let constants = fields.sent.iter().enumerate().map(|(index, Field { name, .. })| {
        let constant = format_ident!("{}", name.to_uppercase());
        let doc = format!("The `{name}` property.");
        quote! {
            #[doc = #doc]
            pub const #constant: ::bunchwire::schema::Prop<Self> = ::bunchwire::schema::Prop::new(#index);
        }
    });
    quote!(impl #actor { #(#constants)* })
}

/// An implementation of `Has` for each RPC.
fn rpcs(actor: &Ident, rpcs: &[Type]) -> Result<TokenStream> {
    let text = |rpc: &Type| rpc.to_token_stream().to_string();
    let implement = |(index, rpc): (usize, &Type)| {
        if rpcs[..index].iter().any(|earlier| text(earlier) == text(rpc)) {
            return Err(Error::new_spanned(rpc, "this RPC is listed twice: remove one"));
        }
        Ok(quote! {
            #[automatically_derived]
            impl ::bunchwire::schema::Has<#rpc> for #actor {}
        })
    };
    rpcs.iter().enumerate().map(implement).collect()
}
