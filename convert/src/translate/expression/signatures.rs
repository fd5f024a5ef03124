//! The functions of `terrane::func` whose types are fixed.

use crate::rust::types::Type;

/// Names, and then a letter for each parameter and one for the result. `s`, `n`, `b` and `a` are a string, a number, a
/// boolean and anything. A capital is a list of those.
const SIGNATURES: [(&str, &str); 25] = [
    ("plantimestamp timestamp uuid", "s"),
    (
        "abspath base64decode base64encode base64gunzip base64gzip base64sha256 base64sha512 basename chomp cidrnetmask \
         dirname file filebase64 filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512 lower md5 \
         pathexpand sha1 sha256 sha512 strrev title trimspace upper urldecode urlencode",
        "ss",
    ),
    ("formatdate rsadecrypt textdecodebase64 textencodebase64 timeadd trim trimprefix trimsuffix uuidv5", "sss"),
    ("replace", "ssss"),
    ("cidrcontains endswith startswith strcontains", "ssb"),
    ("fileexists", "sb"),
    ("abs ceil floor signum", "nn"),
    ("log pow", "nnn"),
    ("alltrue anytrue", "Bb"),
    ("bcrypt cidrhost", "sns"),
    ("cidrsubnet substr", "snns"),
    ("compact sort", "SS"),
    ("indent", "nss"),
    ("join", "sSs"),
    ("jsondecode yamldecode", "sa"),
    ("jsonencode tostring yamlencode", "as"),
    ("length tonumber", "an"),
    ("can issensitive tobool", "ab"),
    ("parseint", "snn"),
    ("range", "nnnN"),
    ("regex", "ssa"),
    ("regexall", "ssA"),
    ("split", "ssS"),
    ("sum", "Nn"),
    ("templatefile templatestring", "sas"),
];

/// The types of the parameters of the function `name`, and of its result.
pub fn of(name: &str) -> Option<(Vec<Type>, Type)> {
    let (strings, table) = (|| Type::list(Type::String), || Type::map(Type::list(Type::String)));
    match name {
        "csvdecode" => return Some((vec![Type::String], Type::list(Type::map(Type::String)))),
        "fileset" => return Some((vec![Type::String; 2], Type::set(Type::String))),
        "timecmp" => return Some((vec![Type::String; 2], Type::Number)),
        "transpose" => return Some((vec![Type::map(strings())], table())),
        _ => {}
    }
    let (_, letters) = SIGNATURES.iter().find(|(names, _)| names.split_whitespace().any(|own| own == name))?;
    let mut types = Vec::from_iter(letters.chars().map(|letter| {
        let leaf = match letter.to_ascii_lowercase() {
            's' => Type::String,
            'n' => Type::Number,
            'b' => Type::Bool,
            _ => Type::Any,
        };
        if letter.is_ascii_uppercase() { Type::list(leaf) } else { leaf }
    }));
    types.pop().map(|result| (types, result))
}
