//! `#[derive(Rpc)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Error, Result};

use crate::attributes::{Allowed, Attributes, Takes, optional, variant_of};
use crate::field::{self, Fields};

const ATTRIBUTES: &[Allowed] = &[
    ("server", Takes::Nothing),
    ("client", Takes::Nothing),
    ("multicast", Takes::Nothing),
    ("reliable", Takes::Nothing),
    ("validate", Takes::Expr("Self::is_sane")),
    ("name", Takes::Text("Poke")),
];

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let attributes = Attributes::parse(&input.attrs, ATTRIBUTES, "an RPC")?;
    let fields =
        Fields::parse(input, field::of_plain_struct(input, "an RPC")?, &[], "an RPC's field")?;

    let Some(target) = attributes.one_of(&["server", "client", "multicast"])?.map(variant_of)
    else {
        let message = "say where this RPC runs: add `#[net(server)]`, `#[net(client)]` or `#[net(multicast)]`";
        return Err(Error::new(ident.span(), message));
    };
    let (name, reliable) = (attributes.name_or(ident), attributes.has("reliable"));
    let validate = optional(attributes.expr("validate").map(|is_sane| {
        quote!(|args| {
            let is_sane: fn(&Self) -> bool = #is_sane;
            is_sane(&args.to_args())
        })
    }));
    let (args, read) = (fields.kind(), fields.read(quote!(Self)));
    let write_arm = fields.write_arm(quote!(Self), quote!());

    Ok(quote! {
        #[automatically_derived]
        impl ::bunchwire::schema::Rpc for #ident {
            fn info() -> ::bunchwire::schema::RpcInfo {
                let target = ::bunchwire::schema::Target::#target;
                let mut info = ::bunchwire::schema::RpcInfo::new(#name, target, ::std::vec![]);
                info.args = #args;
                info.reliable = #reliable;
                info.validate = #validate;
                info.type_id = ::core::option::Option::Some(::core::any::TypeId::of::<Self>());
                info
            }

            #[inline]
            fn write_args(&self, kind: &::bunchwire::schema::Kind, out: &mut ::std::vec::Vec<u64>) {
                match self { #write_arm }
            }

            #[inline]
            fn read_args(kind: &::bunchwire::schema::Kind, words: &[u64]) -> Self {
                let words = &mut &*words;
                #read
            }
        }
    })
}
