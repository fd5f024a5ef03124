#[derive(serde::Deserialize, terrane::Value)]
#[serde(rename_all = "camelCase")]
struct Rule {
    from_port: u16,
}

#[derive(terrane::Value)]
enum Size {
    Small,
}

fn main() {}
