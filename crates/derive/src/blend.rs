//! `#[derive(Blend)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result};

use crate::actor;
use crate::field::{Field, Fields};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let message = "only a struct blends field by field: implement `Blend` by hand";
        return Err(Error::new(input.ident.span(), message));
    };
    let fields = Fields::parse(input, &data.fields, &actor::field_flags(), "a field")?;
    let blends = fields.sent.iter().map(blend_into);
    let counters = fields.sent.iter().filter(|it| it.attributes.has("teleports"));
    let counters = counters.map(|it| &it.member);
    let (ident, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::bunchwire::play::Blend for #ident #arguments #bounds {
            fn blend(&self, to: &Self, share: f32) -> Self {
                use ::bunchwire::play::derived::*;
                let mut blended = ::core::clone::Clone::clone(to);
                #(#blends)*
                blended
            }

            fn jumps_to(&self, to: &Self) -> bool {
                false #(|| self.#counters != to.#counters)*
            }
        }
    })
}

/// Sets the field of `blended`, if its type blends.
fn blend_into(field: &Field) -> TokenStream {
    let (member, sent) = (&field.member, field.sent_type());
    let way = match (field.attributes.has("angle"), field.attributes.has("rotation")) {
        (true, _) => quote!(Angles),
        (_, true) => quote!(Rotations),
        _ => quote!(Numbers),
    };
    let [from, to] = [quote!(self), quote!(to)].map(|it| match field.attributes.has("as") {
        true => {
            quote!(&::core::convert::Into::<#sent>::into(::core::clone::Clone::clone(&#it.#member)))
        }
        false => quote!(&#it.#member),
    });
    quote! {
        if let ::core::option::Option::Some(value) = (&Ends(#from, #to, #way)).between(share) {
            blended.#member = <#sent as ::core::convert::Into<_>>::into(value);
        }
    }
}
