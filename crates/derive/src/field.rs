//! The fields of a struct or variant, and the code that describes, writes and reads each.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Expr, ExprRange, Ident, Member, RangeLimits, Result, Type};

use crate::attributes::{Allowed, Attributes, Takes, cast, optional, variant_of};

/// The attributes that any field may have.
const VALUE_ATTRIBUTES: &[Allowed] = &[
    ("range", Takes::Expr("0..=100")),
    ("step", Takes::Expr("0.01")),
    ("angle", Takes::Nothing),
    ("rotation", Takes::Nothing),
    ("bits", Takes::Expr("10")),
    ("max_len", Takes::Expr("32")),
    ("as", Takes::Type("[f32; 3]")),
    ("skip", Takes::Nothing),
];

/// The attributes that become `Hints`.
const HINTS: &[&str] = &["range", "step", "angle", "rotation", "bits", "max_len", "position"];

/// A field that is sent.
pub struct Field {
    pub member: Member,
    pub name: String,
    pub attributes: Attributes,
    ty: Type,
    hints: TokenStream,
    generic: bool,
}

impl Field {
    /// The type that is sent, which `as` makes another than the field's.
    pub fn sent_type(&self) -> &Type {
        self.attributes.types("as").first().unwrap_or(&self.ty)
    }

    /// The path of an item of `Net`, such that an error about it points at the type.
    pub fn net(&self, item: &str) -> TokenStream {
        let ty = self.sent_type();
        let item = Ident::new(item, ty.span());
        quote_spanned!(ty.span()=> <#ty as ::bunchwire::schema::Net>::#item)
    }

    /// Its `Kind`, after a compile-time check of each attribute against its type.
    pub fn kind(&self) -> TokenStream {
        let (hints, shape, kind) = (&self.hints, self.net("SHAPE"), self.net("kind"));
        let given = self.attributes.names().filter(|name| HINTS.iter().any(|hint| name == hint));
        let checks = given.map(|name| {
            let attribute = variant_of(name);
            let misfit = quote!(#hints.misfit(::bunchwire::schema::Attribute::#attribute, #shape));
            let check = quote_spanned! {name.span()=>
                if let ::core::option::Option::Some(misfit) = #misfit {
                    ::core::panic!("{}", misfit)
                }
            };
            // `cargo check` and editors evaluate an array's length, but not a `const` block.
            // Only the block may name generic parameters.
            match self.generic {
                true => quote!(const { #check };),
                false => quote!(let _: [(); { #check 0 }];),
            }
        });
        quote!({ #(#checks)* #kind(&#hints) })
    }

    /// Appends the words of `value`, a reference to the field, to `out`.
    pub fn write(&self, value: TokenStream, kind: TokenStream) -> TokenStream {
        let (ty, write) = (&self.ty, self.net("write"));
        let Some(sent) = self.attributes.types("as").first() else {
            return quote!(#write(#value, #kind, out));
        };
        let clone = quote!(<#ty as ::core::clone::Clone>::clone(#value));
        quote!(#write(&<#ty as ::core::convert::Into<#sent>>::into(#clone), #kind, out))
    }

    /// The field's value, taken from `words`, a `&mut &[u64]`.
    pub fn read(&self, kind: TokenStream, words: TokenStream) -> TokenStream {
        let (ty, read) = (&self.ty, self.net("read"));
        match self.attributes.types("as").first() {
            Some(sent) => quote!(<#sent as ::core::convert::Into<#ty>>::into(#read(#kind, #words))),
            None => quote!(#read(#kind, #words)),
        }
    }
}

/// All the fields of a struct or variant.
pub struct Fields {
    pub sent: Vec<Field>,
    skipped: Vec<(Member, Type)>,
}

impl Fields {
    /// Reads fields of `input` that may have the `extra` attributes, besides those of any value.
    pub fn parse(
        input: &DeriveInput,
        fields: &syn::Fields,
        extra: &[Allowed],
        place: &str,
    ) -> Result<Self> {
        let generic = !input.generics.params.is_empty();
        let allowed = [VALUE_ATTRIBUTES, extra].concat();
        let (mut sent, mut skipped) = (Vec::new(), Vec::new());
        for (field, member) in fields.iter().zip(fields.members()) {
            let (attributes, ty) =
                (Attributes::parse(&field.attrs, &allowed, place)?, field.ty.clone());
            if attributes.has("skip") {
                for other in attributes.names() {
                    attributes.one_of(&["skip", &other.to_string()])?;
                }
                skipped.push((member, ty));
                continue;
            }
            let name = match &field.ident {
                Some(name) => name.unraw().to_string(),
                None => sent.len().to_string(),
            };
            sent.push(Field { hints: hints(&attributes)?, member, name, attributes, ty, generic });
        }
        Ok(Self { sent, skipped })
    }

    /// A `Kind::Struct` of them.
    pub fn kind(&self) -> TokenStream {
        let names = self.sent.iter().map(|field| &field.name);
        let kinds = self.sent.iter().map(Field::kind);
        quote! {
            ::bunchwire::schema::Kind::Struct(::std::vec![
                #(::bunchwire::schema::Field::new(#names, #kinds)),*
            ])
        }
    }

    /// A match arm for `path` that runs `first`, then writes each field as `kind` describes it.
    pub fn write_arm(&self, path: TokenStream, first: TokenStream) -> TokenStream {
        let members = self.sent.iter().map(|field| &field.member);
        let values: Vec<_> =
            (0..self.sent.len()).map(|index| format_ident!("field_{index}")).collect();
        let writes = self.sent.iter().zip(&values).enumerate().map(|(index, (field, value))| {
            field.write(quote!(#value), quote!(&kind.fields()[#index].kind))
        });
        quote!(#path { #(#members: #values,)* .. } => { #first #(#writes;)* })
    }

    /// A value of `path`, taken from `words` as `kind` describes it.
    pub fn read(&self, path: TokenStream) -> TokenStream {
        self.construct(path, |index, field| {
            field.read(quote!(&kind.fields()[#index].kind), quote!(words))
        })
    }

    /// A value of `path`, with `value` for each field that is sent and defaults for the rest.
    pub fn construct(
        &self,
        path: TokenStream,
        value: impl Fn(usize, &Field) -> TokenStream,
    ) -> TokenStream {
        let members = self.sent.iter().map(|field| &field.member);
        let values = self.sent.iter().enumerate().map(|(index, field)| value(index, field));
        let skipped = self
            .skipped
            .iter()
            .map(|(member, ty)| quote!(#member: <#ty as ::core::default::Default>::default()));
        quote!(#path { #(#members: #values,)* #(#skipped,)* })
    }
}

/// The fields of an actor or RPC, which must be a struct that is one type.
pub fn of_plain_struct<'a>(input: &'a DeriveInput, what: &str) -> Result<&'a syn::Fields> {
    if let Some(parameter) = input.generics.params.first() {
        let message = format!("{what} cannot be generic: write a struct for each type");
        return Err(Error::new_spanned(parameter, message));
    }
    let Data::Struct(data) = &input.data else {
        let message =
            format!("{what} must be a struct: derive `Net` here, and make it a field of one");
        return Err(Error::new(input.ident.span(), message));
    };
    Ok(&data.fields)
}

/// A constant expression of type `Hints`.
fn hints(attributes: &Attributes) -> Result<TokenStream> {
    for number in ["range", "step", "position"] {
        attributes.one_of(&[number, "angle", "rotation"])?;
    }
    let range = optional(attributes.expr("range").map(bounds).transpose()?);
    let step = optional(attributes.expr("step").map(|step| cast(step, quote!(f64))));
    let [bits, max_len] = ["bits", "max_len"].map(|name| optional(attributes.expr(name)));
    let [angle, rotation, position] = ["angle", "rotation", "position"].map(|n| attributes.has(n));
    Ok(quote! {
        ({
            let mut hints = ::bunchwire::schema::Hints::NONE;
            (hints.range, hints.step, hints.bits, hints.max_len) = (#range, #step, #bits, #max_len);
            (hints.angle, hints.rotation, hints.position) = (#angle, #rotation, #position);
            hints
        })
    })
}

fn bounds(range: &Expr) -> Result<TokenStream> {
    match range {
        // A range that came through a declarative macro is wrapped in an invisible group.
        Expr::Group(group) => bounds(&group.expr),
        Expr::Range(ExprRange {
            start: Some(start),
            limits: RangeLimits::Closed(_),
            end: Some(end),
            ..
        }) => {
            let ends = [start, end].map(|end| {
                let (whole, real) = (cast(end, quote!(i128)), cast(end, quote!(f64)));
                quote!(::bunchwire::schema::Bound { whole: #whole, real: #real })
            });
            Ok(quote!((#(#ends),*)))
        }
        _ => Err(Error::new_spanned(range, "give both ends, inclusive, like `range = 0..=100`")),
    }
}
