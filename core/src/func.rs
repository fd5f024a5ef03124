//! The engines' built-in functions, under their Terraform names.
//!
//! A function that takes any number of values in Terraform is also a macro here, such as [`merge!`] and [`max!`]. Its
//! values may mix literals and references. Rust has its own `try`, `concat!` and `format!`, so those three macros are
//! [`try_!`], [`concat_!`] and [`format_!`].
//!
//! ```
//! use terrane::prelude::*;
//!
//! fn tags(common: &Expr<Map<String>>, owner: &Expr<String>) -> Expr<Map<String>> {
//!     func::merge!(common, [("Team", "payments")], [("Owner", func::lower(owner))])
//! }
//! ```
//!
//! `one` is a method of lists and sets. `file` and similar functions read when Terraform runs, so give them the path of
//! an [`Asset`](crate::Asset).

use serde_json::json;

#[doc(hidden)]
pub use crate::expr::expansion as __expansion;
use crate::{
    Any, Collection, Empty, Expr, IntoExpr, List, Map, Number, Set, Type, Value,
    expr::{
        iterators::nodes,
        node::{Function, Kind, Node, mark},
    },
};

type Strings = List<String>;

/// Functions of fixed types. `rest` is the parameter that is repeated, and `outside` says that the result does not
/// come from the arguments alone.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $type:ty),* $(; $rest:ident: $rest_type:ty)?) -> $result:ty $(, $outside:ident)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(
            $($parameter: impl IntoExpr<$type>,)*
            $($rest: impl IntoIterator<Item: IntoExpr<$rest_type>>)?
        ) -> Expr<$result> {
            let arguments = [$($parameter.into_expr().0),*].into_iter()$(.chain(nodes::<$rest_type>($rest)))?;
            marked(stringify!($name), arguments.collect(), |marks| marks $(| mark::$outside)?)
        }
    )*};
}

functions! {
    /// The absolute value.
    abs(number: Number) -> Number;
    /// The absolute form of a path.
    abspath(path: String) -> String, OUTSIDE;
    /// Whether no member is false.
    alltrue(list: List<bool>) -> bool;
    /// Whether some member is true.
    anytrue(list: List<bool>) -> bool;
    /// Decodes Base64 to text.
    base64decode(text: String) -> String;
    /// The text's UTF-8 in Base64.
    base64encode(text: String) -> String;
    /// Undoes [`base64gzip`]. OpenTofu only.
    base64gunzip(text: String) -> String;
    /// The text compressed with gzip, in Base64.
    base64gzip(text: String) -> String;
    /// The text's SHA-256, in Base64.
    base64sha256(text: String) -> String;
    /// The text's SHA-512, in Base64.
    base64sha512(text: String) -> String;
    /// The last part of a path.
    basename(path: String) -> String;
    /// A salted Blowfish hash, different on every run. The usual cost is 10.
    bcrypt(text: String, cost: Number) -> String;
    /// The number rounded up.
    ceil(number: Number) -> Number;
    /// The text without the line ends at its end.
    chomp(text: String) -> String;
    /// Whether a prefix contains an address or another prefix. OpenTofu only.
    cidrcontains(prefix: String, contained: String) -> bool;
    /// The address of one host in a prefix.
    cidrhost(prefix: String, host: Number) -> String;
    /// An IPv4 prefix's mask, as four numbers.
    cidrnetmask(prefix: String) -> String;
    /// The subnet numbered `index` among those with `new_bits` more bits than `prefix`.
    cidrsubnet(prefix: String, new_bits: Number, index: Number) -> String;
    /// Consecutive subnets of `prefix`, one for each number of extra bits.
    cidrsubnets(prefix: String; new_bits: Number) -> Strings;
    /// The list without its nulls and empty strings.
    compact(list: Strings) -> Strings;
    /// Parses CSV text. Each row is a map, whose keys come from the first line.
    csvdecode(text: String) -> List<Map<String>>;
    /// A path without its last part.
    dirname(path: String) -> String;
    /// Whether the text ends with `suffix`.
    endswith(text: String, suffix: String) -> bool;
    /// The text of a file.
    file(path: String) -> String, OUTSIDE;
    /// The bytes of a file, in Base64.
    filebase64(path: String) -> String, OUTSIDE;
    /// A file's SHA-256, in Base64.
    filebase64sha256(path: String) -> String, OUTSIDE;
    /// A file's SHA-512, in Base64.
    filebase64sha512(path: String) -> String, OUTSIDE;
    /// Whether there is a file at `path`.
    fileexists(path: String) -> bool, OUTSIDE;
    /// A file's MD5, in hexadecimal.
    filemd5(path: String) -> String, OUTSIDE;
    /// The files below `path` that match a glob.
    fileset(path: String, pattern: String) -> Set<String>, OUTSIDE;
    /// A file's SHA-1, in hexadecimal.
    filesha1(path: String) -> String, OUTSIDE;
    /// A file's SHA-256, in hexadecimal.
    filesha256(path: String) -> String, OUTSIDE;
    /// A file's SHA-512, in hexadecimal.
    filesha512(path: String) -> String, OUTSIDE;
    /// The number rounded down.
    floor(number: Number) -> Number;
    /// Text from a `printf` format.
    format(format: String; values: Any) -> String;
    /// An RFC 3339 time in another format.
    formatdate(format: String, time: String) -> String;
    /// [`format()`] once for each member of the lists among `values`.
    formatlist(format: String; values: Any) -> Strings;
    /// The text with spaces before every line but the first.
    indent(spaces: Number, text: String) -> String;
    /// The strings with `separator` between them.
    join(separator: String, list: Strings) -> String;
    /// Parses JSON text.
    jsondecode(text: String) -> Any;
    /// The number of characters, members or attributes.
    length(value: Any) -> Number;
    /// The logarithm.
    log(number: Number, base: Number) -> Number;
    /// The text in lower case.
    lower(text: String) -> String;
    /// The greatest number.
    max(; numbers: Number) -> Number;
    /// The text's MD5, in hexadecimal.
    md5(text: String) -> String;
    /// The least number.
    min(; numbers: Number) -> Number;
    /// Parses an integer in `base`.
    parseint(digits: String, base: Number) -> Number;
    /// The path with a leading `~` replaced by the home folder.
    pathexpand(path: String) -> String, OUTSIDE;
    /// The time of the plan.
    plantimestamp() -> String, OUTSIDE;
    /// The number raised to a power.
    pow(number: Number, power: Number) -> Number;
    /// The numbers from `start` up to but not including `limit`.
    range(start: Number, limit: Number, step: Number) -> List<Number>;
    /// The first match: a string, or a list or map of the pattern's groups.
    regex(pattern: String, text: String) -> Any;
    /// Every match, each as [`regex`] gives it.
    regexall(pattern: String, text: String) -> List<Any>;
    /// The text with each `search` replaced. One between slashes is a regular expression.
    replace(text: String, search: String, replacement: String) -> String;
    /// Decrypts RSA ciphertext, which is given in Base64.
    rsadecrypt(ciphertext: String, private_key: String) -> String;
    /// The text's SHA-1, in hexadecimal.
    sha1(text: String) -> String;
    /// The text's SHA-256, in hexadecimal.
    sha256(text: String) -> String;
    /// The text's SHA-512, in hexadecimal.
    sha512(text: String) -> String;
    /// -1, 0 or 1, by the number's sign.
    signum(number: Number) -> Number;
    /// The strings in order of their code points.
    sort(list: Strings) -> Strings;
    /// The parts of the text between separators.
    split(separator: String, text: String) -> Strings;
    /// Whether the text starts with `prefix`.
    startswith(text: String, prefix: String) -> bool;
    /// Whether the text contains `part`.
    strcontains(text: String, part: String) -> bool;
    /// The text backwards.
    strrev(text: String) -> String;
    /// `length` characters from `offset`, or all the rest for a length of -1.
    substr(text: String, offset: Number, length: Number) -> String;
    /// The total of a list that is not empty.
    sum(list: List<Number>) -> Number;
    /// A template file, filled in with `variables`.
    templatefile(path: String, variables: Any) -> String, OUTSIDE;
    /// A template, filled in with `variables`. Terraform requires a reference here, such as a [`Local`](crate::Local).
    templatestring(template: String, variables: Any) -> String;
    /// Decodes Base64 bytes that are in another character encoding.
    textdecodebase64(bytes: String, encoding: String) -> String;
    /// The text in another character encoding, in Base64.
    textencodebase64(text: String, encoding: String) -> String;
    /// An RFC 3339 time plus a duration such as `1h30m`.
    timeadd(time: String, duration: String) -> String;
    /// -1, 0 or 1, as the first time is before, at or after the second.
    timecmp(first: String, second: String) -> Number;
    /// The time of the apply, so different on every run.
    timestamp() -> String, OUTSIDE;
    /// The text with each word's first letter in upper case.
    title(text: String) -> String;
    /// The value as a boolean.
    tobool(value: Any) -> bool;
    /// The value as a number.
    tonumber(value: Any) -> Number;
    /// The value as a string.
    tostring(value: Any) -> String;
    /// The map with keys and values swapped.
    transpose(map: Map<Strings>) -> Map<Strings>;
    /// The text without any of `characters` at either end.
    trim(text: String, characters: String) -> String;
    /// The text without `prefix`.
    trimprefix(text: String, prefix: String) -> String;
    /// The text without white space at either end.
    trimspace(text: String) -> String;
    /// The text without `suffix`.
    trimsuffix(text: String, suffix: String) -> String;
    /// The text in upper case.
    upper(text: String) -> String;
    /// Undoes [`urlencode`]. OpenTofu only.
    urldecode(text: String) -> String;
    /// The text as it goes in a URL's query.
    urlencode(text: String) -> String;
    /// A random UUID, different on every run.
    uuid() -> String, OUTSIDE;
    /// The UUID of a name in a namespace: `dns`, `url`, `oid`, `x500` or a UUID.
    uuidv5(namespace: String, name: String) -> String;
    /// Parses YAML text.
    yamldecode(text: String) -> Any;
    /// The value as YAML text.
    yamlencode(value: Any) -> String;
}

/// Functions whose result has the type of their first argument's members.
macro_rules! generic_functions {
    ($($(#[$doc:meta])* $name:ident($first:ident: $first_type:ty $(, $parameter:ident: $type:ty)*) -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name<T>($first: impl Value<Type = $first_type> $(, $parameter: impl IntoExpr<$type>)*) -> Expr<$result> {
            call(stringify!($name), vec![$first.into_value().0 $(, $parameter.into_expr().0)*])
        }
    )*};
}

generic_functions! {
    /// The list cut into lists of `size`.
    chunklist(list: List<T>, size: Number) -> List<List<T>>;
    /// The first value that is neither null nor an empty string.
    coalesce(first: T, second: T) -> T;
    /// The first list that is not empty.
    coalescelist(first: List<T>, second: List<T>) -> List<T>;
    /// One list after the other.
    concat(first: List<T>, second: List<T>) -> List<T>;
    /// The list without duplicates.
    distinct(list: List<T>) -> List<T>;
    /// The member at `index`, wrapping around past the end.
    element(list: List<T>, index: Number) -> T;
    /// The members of the inner lists, in one list. Terraform flattens lists at any depth.
    flatten(lists: List<List<T>>) -> List<T>;
    /// The index of the first member that equals `value`.
    index(list: List<T>, value: T) -> Number;
    /// The keys, sorted.
    keys(map: Map<T>) -> Strings;
    /// The value at `key`, or `default` if there is none.
    lookup(map: Map<T>, key: String, default: T) -> T;
    /// The values whose key, at the same index, is among `wanted`.
    matchkeys(values: List<T>, keys: List<Any>, wanted: List<Any>) -> List<T>;
    /// The entries of both maps. The second wins.
    merge(first: Map<T>, second: Map<T>) -> Map<T>;
    /// The list backwards.
    reverse(list: List<T>) -> List<T>;
    /// The members that are in both sets.
    setintersection(first: Set<T>, second: Set<T>) -> Set<T>;
    /// Every pair of one member from each list.
    setproduct(first: List<T>, second: List<T>) -> List<List<T>>;
    /// The members of the first set that are not in the second.
    setsubtract(first: Set<T>, second: Set<T>) -> Set<T>;
    /// The members that are in either set.
    setunion(first: Set<T>, second: Set<T>) -> Set<T>;
    /// The members from `start` up to but not including `end`.
    slice(list: List<T>, start: Number, end: Number) -> List<T>;
    /// An object as a map, with its values converted to one type.
    tomap(map: Map<T>) -> Map<T>;
    /// The values, in the order of their keys.
    values(map: Map<T>) -> List<T>;
}

/// Exports each macro from this module, and hides the name that `macro_export` gives it at the crate's root. `concat`
/// and `format` are not used as names: `use func::*` would make the standard macros ambiguous.
macro_rules! variadic_functions {
    ($($(#[$doc:meta])* $name:ident as $exported:ident $rules:tt)*) => {$(
        $(#[$doc])*
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $exported $rules
        #[doc(inline)]
        pub use $exported as $name;
    )*};
}

variadic_functions! {
    /// Consecutive subnets of `prefix`, one for each number of extra bits.
    cidrsubnets as __func_cidrsubnets {
        ($prefix:expr $(, $new_bits:expr)+ $(,)?) => {
            $crate::func::cidrsubnets($prefix, [$($crate::Expr::<$crate::Number>::new($new_bits)),+])
        };
    }
    /// The first value that is neither null nor an empty string.
    coalesce as __func_coalesce {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("coalesce", &[
                $crate::func::__expansion::first($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// The first list that is not empty.
    coalescelist as __func_coalescelist {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("coalescelist", &[
                $crate::func::__expansion::first_list($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// `concat`: the members of all the lists, in order.
    concat_ as __func_concat {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("concat", &[
                $crate::func::__expansion::first_list($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// `format`: text from a `printf` format and values of any types.
    format_ as __func_format {
        ($format:expr $(, $value:expr)* $(,)?) => {
            $crate::func::format($format, &[$($crate::Expr::new($value)),*] as &[$crate::Expr<$crate::Any>])
        };
    }
    /// [`format_!`] once for each member of the lists among the values.
    formatlist as __func_formatlist {
        ($format:expr $(, $value:expr)* $(,)?) => {
            $crate::func::formatlist($format, &[$($crate::Expr::new($value)),*] as &[$crate::Expr<$crate::Any>])
        };
    }
    /// The strings of all the lists, with `separator` between them.
    join as __func_join {
        ($separator:expr $(, $list:expr)+ $(,)?) => {
            $crate::func::__expansion::join($separator, &[$($crate::Expr::new($list)),+])
        };
    }
    /// The greatest number.
    max as __func_max {
        ($($number:expr),+ $(,)?) => {
            $crate::func::max([$($crate::Expr::<$crate::Number>::new($number)),+])
        };
    }
    /// The entries of all the maps. If several have a key, the last one wins.
    merge as __func_merge {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("merge", &[
                $crate::func::__expansion::first_map($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// The least number.
    min as __func_min {
        ($($number:expr),+ $(,)?) => {
            $crate::func::min([$($crate::Expr::<$crate::Number>::new($number)),+])
        };
    }
    /// The members that are in all the sets.
    setintersection as __func_setintersection {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("setintersection", &[
                $crate::func::__expansion::first_set($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// Every combination of one member from each list.
    setproduct as __func_setproduct {
        ($first:expr $(, $rest:expr)+ $(,)?) => {
            $crate::func::__expansion::setproduct(&[
                $crate::func::__expansion::first_list($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),+
            ])
        };
    }
    /// The members that are in any of the sets.
    setunion as __func_setunion {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::call("setunion", &[
                $crate::func::__expansion::first_set($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
    /// `try`: the first value that can be evaluated without an error.
    try_ as __func_try {
        ($first:expr $(, $rest:expr)* $(,)?) => {
            $crate::func::__expansion::try_(&[
                $crate::func::__expansion::first($first),
                $($crate::func::__expansion::LikeFirst::convert($rest)),*
            ])
        };
    }
}

/// Whether the expression can be evaluated without an error.
pub fn can(expression: impl IntoExpr<Any>) -> Expr<bool> {
    match expression.into_expr().0 {
        Node::Absent => Expr::new(false),
        expression => call("can", vec![expression]),
    }
}

/// Whether a list or set has `value` as a member.
pub fn contains<T>(collection: impl Value<Type: Collection<Item = Expr<T>>>, value: impl IntoExpr<T>) -> Expr<bool> {
    call("contains", vec![collection.into_value().0, value.into_expr().0])
}

/// The value as a `T`. Terraform only.
pub fn convert<T: crate::Type>(value: impl IntoExpr<Any>) -> Expr<T> {
    call("convert", vec![value.into_expr().0, Node::new(Kind::Raw(vec![Node::text(&T::constraint())]))])
}

/// The value with null in place of each ephemeral part, so that it can be stored.
pub fn ephemeralasnull<V: Value>(value: V) -> Expr<V::Type> {
    marked("ephemeralasnull", vec![value.into_value().0], |marks| marks & !mark::EPHEMERAL)
}

/// Whether the value is marked sensitive.
pub fn issensitive(value: impl IntoExpr<Any>) -> Expr<bool> {
    marked("issensitive", vec![value.into_expr().0], |marks| marks & !mark::SECRET)
}

/// The value as JSON text.
pub fn jsonencode(value: impl IntoExpr<Any>) -> Expr<String> {
    crate::Json::new(value).encode()
}

/// The value, no longer sensitive. It will be shown, and can be exported.
pub fn nonsensitive<V: Value>(value: V) -> Expr<V::Type> {
    marked("nonsensitive", vec![value.into_value().0], |marks| marks & !mark::SENSITIVE)
}

/// The value, marked sensitive.
pub fn sensitive<V: Value>(value: V) -> Expr<V::Type> {
    marked("sensitive", vec![value.into_value().0], |marks| marks | mark::SENSITIVE)
}

/// `range` with no step: the numbers from `start` towards `limit`, which is left out.
pub fn range_to(start: impl IntoExpr<Number>, limit: impl IntoExpr<Number>) -> Expr<List<Number>> {
    call("range", vec![start.into_expr().0, limit.into_expr().0])
}

/// The members of a set or list, as a list.
pub fn tolist<T>(collection: impl Value<Type: Collection<Item = Expr<T>>>) -> Expr<List<T>> {
    call("tolist", vec![collection.into_value().0])
}

/// The distinct members of a list or set.
pub fn toset<T>(collection: impl Value<Type: Collection<Item = Expr<T>>>) -> Expr<Set<T>> {
    call("toset", vec![collection.into_value().0])
}

/// A list, set or map of strings, numbers or booleans, with the type that a Terraform variable would give it.
///
/// Terraform takes a literal for a tuple or an object, and an empty one has no type for its members. That matters only
/// where any type is stored, as in an output or in `triggers_replace`. For any other type, use
/// [`Scope::with_type`](crate::Scope::with_type).
pub fn typed<V: Value<Type: Type>>(collection: V) -> Expr<V::Type> {
    let (node, constraint) = (collection.into_value().0, V::Type::constraint());
    let (kind, member) = constraint.split_once('(').unwrap_or_default();
    let member = match member {
        "string)" => Expr::<Any>::new(""),
        "number)" => Expr::new(0),
        "bool)" => Expr::new(false),
        _ => return Expr::of(node),
    };
    let (function, example) = match kind {
        "map" => ("tomap", Expr::<Any>::new([("key", member)]).0),
        "set" => ("toset", Node::list(vec![member.0])),
        _ => ("tolist", Node::list(vec![member.0])),
    };
    match node.evaluate() {
        // Both results of a condition get one type.
        Some(known) if known == json!([]) || known == json!({}) => {
            let empty = if kind == "map" { Expr::<Map<Any>>::new(Empty).0 } else { Node::list(Vec::new()) };
            Expr::of(Node::new(Kind::Select(Expr::<bool>::new(true).0, empty, Node::call(function, vec![example]))))
        }
        _ => call(function, vec![node]),
    }
}

/// `try`: the value, or `fallback` if evaluating it fails.
#[doc(alias = "try")]
pub fn try_<V: Value>(value: V, fallback: impl IntoExpr<V::Type>) -> Expr<V::Type> {
    __expansion::try_(&[value.into_value(), fallback.into_expr()])
}

/// A map of each key to the value at the same index.
pub fn zipmap<T>(keys: impl IntoExpr<Strings>, values: impl Value<Type = List<T>>) -> Expr<Map<T>> {
    call("zipmap", vec![keys.into_expr().0, values.into_value().0])
}

/// `path.module`: the stack's folder, relative to where the engine runs.
pub fn path_module() -> Expr<String> {
    Expr::raw("path.module")
}

/// `path.cwd`: the absolute path of the folder that the engine was started in.
pub fn path_cwd() -> Expr<String> {
    Expr::raw("path.cwd")
}

/// `terraform.workspace`: the name of the selected workspace.
pub fn workspace() -> Expr<String> {
    Expr::raw("terraform.workspace")
}

fn call<T>(name: &'static str, arguments: Vec<Node>) -> Expr<T> {
    Expr::of(Node::call(name, arguments))
}

fn marked<T>(name: &'static str, arguments: Vec<Node>, adjust: fn(u8) -> u8) -> Expr<T> {
    Expr::of(Node::marked(Kind::Call(Function { provider: None, name }, arguments), adjust))
}
