//! The order of the items, and the function that each goes in.

use std::collections::{BTreeSet, HashMap};

use terrane_hcl::value;

use crate::source::{Item, walk};

/// Items of one file that make up one function. A file has several if it and another refer to each other.
pub struct Part {
    pub file: usize,
    pub items: Vec<usize>,
}

pub struct Order {
    /// Each comes after those that it uses.
    pub parts: Vec<Part>,
    /// For each item, the items that refer to it, once for each reference.
    pub users: Vec<Vec<usize>>,
    /// The items that something refers to before they are declared, because the two refer to each other.
    pub in_circle: BTreeSet<usize>,
}

impl Order {
    pub fn of(items: &[Item]) -> Self {
        let indices = items.iter().enumerate().filter_map(|(index, item)| Some((item.address()?, index)));
        let indices = HashMap::<_, _>::from_iter(indices);
        let mut needs =
            Vec::from_iter(items.iter().map(|item| {
                Vec::from_iter(references(item).iter().filter_map(|address| indices.get(address).copied()))
            }));
        let mut users = vec![Vec::new(); items.len()];
        needs.iter().enumerate().for_each(|(user, all)| all.iter().for_each(|used| users[*used].push(user)));

        // Starting from the module calls breaks a circle at one of them, which raw text can always name.
        let (calls, others): (Vec<_>, Vec<_>) =
            (0..items.len()).partition(|index| items[*index].block.kind == "module");
        let sorted = sort(&[calls, others].concat(), &needs);
        let (mut is_done, mut in_circle) = (vec![false; items.len()], BTreeSet::new());
        for &index in &sorted {
            in_circle.extend(needs[index].extract_if(.., |needed| !is_done[*needed]));
            is_done[index] = true;
        }
        Self { parts: into_parts(items, sorted, &needs), users, in_circle }
    }
}

fn references(item: &Item) -> Vec<String> {
    let mut found = Vec::new();
    walk::each_argument(&item.block, &mut |name, expression| {
        let providers = match expression.as_object() {
            Some(members) if name == "providers" => members.iter().map(|(_, provider)| provider).collect(),
            _ => Vec::from_iter((name == "provider").then_some(expression)),
        };
        found.extend(providers.into_iter().filter_map(value::dotted).map(|name| format!("provider.{name}")));
        if !(name == "from" && ["moved", "removed"].contains(&&*item.block.kind)) {
            expression.for_each_reference(&mut |name, steps, _| {
                found.extend(walk::split_address(name, steps).map(|own| own.0))
            });
        }
    });
    found
}

/// `indices` in their own order, except that each comes after those of them that it needs.
fn sort(indices: &[usize], needs: &[Vec<usize>]) -> Vec<usize> {
    let (mut left, mut sorted) = (BTreeSet::from_iter(indices.iter().copied()), Vec::new());
    let mut stack = Vec::from_iter(indices.iter().rev().map(|index| (*index, false)));
    while let Some((index, is_ready)) = stack.pop() {
        if is_ready {
            sorted.push(index);
        } else if left.remove(&index) {
            stack.push((index, true));
            stack.extend(needs[index].iter().rev().map(|needed| (*needed, false)));
        }
    }
    sorted
}

fn into_parts(items: &[Item], mut left: Vec<usize>, needs: &[Vec<usize>]) -> Vec<Part> {
    let (mut parts, mut is_done) = (Vec::new(), vec![false; items.len()]);
    while !left.is_empty() {
        // For each file, what could be declared now, and whether something would still have to wait.
        let mut files = std::collections::BTreeMap::<usize, (Vec<usize>, bool)>::new();
        let mut is_ready = vec![false; items.len()];
        for &index in &left {
            let file = items[index].file;
            is_ready[index] =
                needs[index].iter().all(|&needed| is_done[needed] || (is_ready[needed] && items[needed].file == file));
            let (ready, waits) = files.entry(file).or_default();
            ready.extend(is_ready[index].then_some(index));
            *waits |= !is_ready[index];
        }
        let is_outputs = |ready: &[usize]| ready.iter().all(|index| items[*index].block.kind == "output");
        let rank = |(ready, waits): &(Vec<usize>, bool)| {
            (is_outputs(ready), *waits, usize::MAX - usize::from(*waits) * ready.len())
        };
        let Some((file, (mut ready, _))) =
            files.into_iter().filter(|(_, own)| !own.0.is_empty()).min_by_key(|(_, own)| rank(own))
        else {
            break;
        };
        ready.sort();
        ready.iter().for_each(|index| is_done[*index] = true);
        left.retain(|index| !is_done[*index]);
        parts.push(Part { file, items: sort(&ready, needs) });
    }
    parts
}
