//! Keeps each distinct shape once.

use std::collections::HashMap;

use crate::{
    model::{Docs, Leaf, NamedShape, Shape},
    names,
};

/// The most descriptions that one field of a shared shape gathers.
const MAX_DESCRIPTIONS: usize = 4;

/// Shapes are compared without their descriptions. Otherwise code that compiles against bundled bindings, which
/// have none, could fail against those that `terrane get` makes of the same version.
#[derive(Default)]
pub(crate) struct Shapes {
    pub all: Vec<NamedShape>,
    indices: HashMap<Shape, usize>,
    /// How many shapes have asked for each name.
    names: HashMap<String, usize>,
    /// How many further descriptions each field has gathered, by the indices of its shape and of itself.
    gathered: HashMap<(usize, usize), usize>,
}

impl Shapes {
    /// The type of `shape`, which is that of `field` in the top-level block `owner`.
    pub fn intern(&mut self, owner: &str, field: &str, shape: Shape) -> Leaf {
        let key = without_descriptions(&shape);
        if let Some(&index) = self.indices.get(&key) {
            self.gather(index, &format!("`{field}` of `{owner}`"), shape);
            return Leaf::Object(index);
        }
        let signature: String = shape.fields.iter().map(|field| field.name.as_str()).collect();
        // Only shapes that would have one name are counted, so a new shape renames no others.
        let mut name = names::nested_type(field, &signature);
        let count = self.names.entry(name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            name = format!("{name}_{count}");
        }
        self.indices.insert(key, self.all.len());
        self.all.push(NamedShape { name, shape });
        Leaf::Object(self.all.len() - 1)
    }

    /// Adds the descriptions from another use of the shape at `index`, where they differ.
    fn gather(&mut self, index: usize, place: &str, other: Shape) {
        for (position, (own, other)) in self.all[index].shape.fields.iter_mut().zip(other.fields).enumerate() {
            let (own, other) = (&mut own.docs.description, other.docs.description);
            if !own.contains(&other) {
                let count = self.gathered.entry((index, position)).or_default();
                *count += 1;
                if *count < MAX_DESCRIPTIONS {
                    own.push_str(&format!("\n\nIn {place}: {other}"));
                }
            }
        }
    }
}

fn without_descriptions(shape: &Shape) -> Shape {
    let mut bare = shape.clone();
    for field in &mut bare.fields {
        let deprecated = field.docs.deprecated.as_ref().map(|_| String::new());
        field.docs = Docs { description: String::new(), deprecated };
    }
    bare
}
