//! Reading `#[net(..)]`, given the names that are allowed in that place.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::{Error, Expr, ExprLit, ExprUnary, Ident, Lit, LitStr, Result, Token, Type, UnOp};

/// An attribute's name, and what follows it.
pub type Allowed = (&'static str, Takes);

/// What follows the name of an attribute, with an example for error messages.
#[derive(Clone, Copy)]
pub enum Takes {
    Nothing,
    Expr(&'static str),
    Text(&'static str),
    Type(&'static str),
    Types(&'static str),
}

enum Value {
    Nothing,
    Expr(Expr),
    Text(LitStr),
    Types(Vec<Type>),
}

/// The attributes of one item or field, in the order written.
pub struct Attributes(Vec<(Ident, Value)>);

impl Attributes {
    /// Reads every `#[net(..)]` in `attrs`. `place` completes "not an attribute of".
    pub fn parse(attrs: &[syn::Attribute], allowed: &[Allowed], place: &str) -> Result<Self> {
        let mut found = Self(Vec::new());
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("net")) {
            attr.parse_nested_meta(|meta| {
                let name = meta.path.require_ident()?;
                let Some((known, takes)) = allowed.iter().find(|(known, _)| name == known) else {
                    return Err(unknown(name, allowed, place));
                };
                if found.has(known) {
                    return Err(meta.error(format!("`{name}` is given twice: remove one")));
                }
                found.0.push((name.clone(), parse_value(&meta, name, *takes)?));
                Ok(())
            })?;
        }
        Ok(found)
    }

    pub fn names(&self) -> impl Iterator<Item = &Ident> {
        self.0.iter().map(|(name, _)| name)
    }

    pub fn span(&self, name: &str) -> Option<Span> {
        self.names().find(|given| *given == name).map(Ident::span)
    }

    pub fn has(&self, name: &str) -> bool {
        self.span(name).is_some()
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        if let Value::Expr(expr) = self.value(name)? { Some(expr) } else { None }
    }

    pub fn types(&self, name: &str) -> &[Type] {
        if let Some(Value::Types(types)) = self.value(name) { types } else { &[] }
    }

    /// What `name = ".."` says, or else the item's own name.
    pub fn name_or(&self, item: &Ident) -> String {
        match self.value("name") {
            Some(Value::Text(text)) => text.value(),
            _ => item.unraw().to_string(),
        }
    }

    /// Which of `choices` is given, where two would contradict each other.
    pub fn one_of(&self, choices: &[&str]) -> Result<Option<&Ident>> {
        let mut given = self.names().filter(|name| choices.iter().any(|choice| name == choice));
        match (given.next(), given.next()) {
            (Some(first), Some(second)) => {
                let message = format!("`{second}` cannot go with `{first}`: remove one of them");
                Err(Error::new(second.span(), message))
            }
            (only, _) => Ok(only),
        }
    }
}

fn parse_value(meta: &ParseNestedMeta<'_>, name: &Ident, takes: Takes) -> Result<Value> {
    let (value, usage) = match takes {
        Takes::Nothing if meta.input.is_empty() || meta.input.peek(Token![,]) => {
            return Ok(Value::Nothing);
        }
        Takes::Nothing => return Err(meta.error(format!("`{name}` takes no value: remove it"))),
        Takes::Expr(example) => (assigned(meta).map(Value::Expr), format!(" = {example}")),
        Takes::Text(example) => (assigned(meta).map(Value::Text), format!(" = {example:?}")),
        Takes::Type(example) => {
            (assigned(meta).map(|ty| Value::Types(vec![ty])), format!(" = {example}"))
        }
        Takes::Types(example) => (listed(meta).map(Value::Types), format!("({example})")),
    };
    value.map_err(|_| Error::new(name.span(), format!("write this like `{name}{usage}`")))
}

fn assigned<T: Parse>(meta: &ParseNestedMeta<'_>) -> Result<T> {
    meta.value()?.parse()
}

fn listed(meta: &ParseNestedMeta<'_>) -> Result<Vec<Type>> {
    let list;
    syn::parenthesized!(list in meta.input);
    Ok(list.parse_terminated(Type::parse, Token![,])?.into_iter().collect())
}

fn unknown(name: &Ident, allowed: &[Allowed], place: &str) -> Error {
    let names: Vec<_> = allowed.iter().map(|(name, _)| format!("`{name}`")).collect();
    let fix = match names.is_empty() {
        true => "put attributes on the fields".into(),
        false => format!("use one of {}", names.join(", ")),
    };
    Error::new(name.span(), format!("`{name}` is not an attribute of {place}: {fix}"))
}

/// The variant that an attribute is named after: `OwnerOnly` for `owner_only`.
pub fn variant_of(attribute: &Ident) -> Ident {
    let name = attribute.to_string();
    let words = name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
    Ident::new(&words.collect::<String>(), Span::call_site())
}

/// A number of any type as a `ty`, so that `150`, `150.0` and a constant of either sort all do.
pub fn cast(number: &Expr, ty: TokenStream) -> TokenStream {
    let literal = match number {
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => expr,
        _ => number,
    };
    match literal {
        // Cast straight to a float, a literal would be an `i32`, and might not fit.
        Expr::Lit(ExprLit { lit: Lit::Int(_), .. }) => quote!(((#number) as i128 as #ty)),
        _ => quote!(((#number) as #ty)),
    }
}

/// `Some(value)` or `None`, as code.
pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
