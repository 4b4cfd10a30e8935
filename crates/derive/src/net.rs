//! `#[derive(Net)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{
    Data, DataEnum, DeriveInput, Error, GenericArgument, Ident, PathArguments, Result, Type,
    parse_quote,
};

use crate::attributes::Attributes;
use crate::field::{Field, Fields};

const FIELD: &str = "a nested value's field";

/// The bodies of the methods of `Net`, and the fields that they touch.
struct Bodies {
    kind: TokenStream,
    write_arms: Vec<TokenStream>,
    read: TokenStream,
    fields: Vec<Fields>,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    Attributes::parse(&input.attrs, &[], "a type that derives `Net`")?;
    let refuse = |message| Err(Error::new(input.ident.span(), message));
    let Bodies { kind, write_arms, read, fields } = match &input.data {
        Data::Struct(data) => of_struct(input, &data.fields)?,
        Data::Enum(data) if !data.variants.is_empty() => of_enum(input, data)?,
        Data::Enum(_) => return refuse("this enum has no value to send: add a variant"),
        Data::Union(_) => return refuse("a union cannot be replicated: use an enum"),
    };
    let sent = || fields.iter().flat_map(|fields| &fields.sent);
    if let Some(ty) = sent().map(Field::sent_type).find(|ty| holds(ty, &input.ident)) {
        let message =
            "a value cannot hold its own type: keep the parts in one list, linked by index";
        return Err(Error::new_spanned(ty, message));
    }
    let shapes = sent().map(|field| field.net("SHAPE"));

    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        for ty in sent().map(Field::sent_type) {
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#ty: ::bunchwire::schema::Net));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let ident = &input.ident;
    Ok(quote! {
        #[automatically_derived]
        #[diagnostic::do_not_recommend]
        impl #parameters ::bunchwire::schema::Net for #ident #arguments #bounds {
            const SHAPE: ::bunchwire::schema::Shape =
                ::bunchwire::schema::Shape::holding(&[#(#shapes),*]);

            fn kind(_: &::bunchwire::schema::Hints) -> ::bunchwire::schema::Kind {
                // Evaluating the shape is what refuses types that hold each other.
                let _ = const { <Self as ::bunchwire::schema::Net>::SHAPE };
                #kind
            }

            #[inline]
            fn write(&self, kind: &::bunchwire::schema::Kind, out: &mut ::std::vec::Vec<u64>) {
                match self { #(#write_arms)* }
            }

            #[inline]
            fn read(kind: &::bunchwire::schema::Kind, words: &mut &[u64]) -> Self {
                #read
            }
        }
    })
}

/// Whether `ty` plainly holds a value of the type called `own`. A handle only names one.
fn holds(ty: &Type, own: &Ident) -> bool {
    match ty {
        Type::Array(array) => holds(&array.elem, own),
        Type::Path(ty) if ty.path.is_ident(own) || ty.path.is_ident("Self") => true,
        Type::Path(ty) => ty.path.segments.iter().any(|segment| match &segment.arguments {
            PathArguments::AngleBracketed(list) if segment.ident != "Handle" => list
                .args
                .iter()
                .any(|arg| matches!(arg, GenericArgument::Type(ty) if holds(ty, own))),
            _ => false,
        }),
        _ => false,
    }
}

fn of_struct(input: &DeriveInput, fields: &syn::Fields) -> Result<Bodies> {
    let fields = Fields::parse(input, fields, &[], FIELD)?;
    Ok(Bodies {
        kind: fields.kind(),
        write_arms: vec![fields.write_arm(quote!(Self), quote!())],
        read: fields.read(quote!(Self)),
        fields: vec![fields],
    })
}

fn of_enum(input: &DeriveInput, data: &DataEnum) -> Result<Bodies> {
    let (mut variants, mut write_arms, mut read_arms, mut all) = (vec![], vec![], vec![], vec![]);
    for (tag, variant) in data.variants.iter().enumerate() {
        Attributes::parse(&variant.attrs, &[], "a variant")?;
        let (ident, fields) = (&variant.ident, Fields::parse(input, &variant.fields, &[], FIELD)?);
        let (name, kind, path) = (ident.unraw().to_string(), fields.kind(), quote!(Self::#ident));
        let descend =
            (!fields.sent.is_empty()).then(|| quote!(let kind = &kind.fields()[#tag].kind;));
        let (word, value) = (tag as u64, fields.read(path.clone()));

        variants.push(quote!(::bunchwire::schema::Field::new(#name, #kind)));
        write_arms.push(fields.write_arm(path, quote!(out.push(#word); #descend)));
        read_arms.push(quote!(::core::option::Option::Some(#word) => { #descend #value }));
        all.push(fields);
    }
    Ok(Bodies {
        kind: quote!(::bunchwire::schema::Kind::Enum(::std::vec![#(#variants),*])),
        write_arms,
        read: quote! {
            match words.split_off_first() {
                #(#read_arms)*
                _ => ::core::panic!("the words do not start with a variant of this enum"),
            }
        },
        fields: all,
    })
}
