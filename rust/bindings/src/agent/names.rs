//! The arms' names, which the core does not know.

use pyo3::{exceptions::PyValueError, prelude::*, types::PyString};
use rustc_hash::FxHashMap;

/// How many removed arms can still await replies. Beyond that, the first is forgotten.
const MOST_REMOVED: usize = 1000;

#[derive(Default)]
pub struct Names {
    pub list: Vec<Py<PyString>>,
    /// The standard hash would take a twentieth of a call, to guard against keys that only the user gives.
    places: FxHashMap<String, usize>,
    /// Arms that were removed, and how many of their selections are still pending.
    pub removed: Vec<(String, u64)>,
}

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn place(&self, name: &str) -> PyResult<usize> {
        self.find(name).ok_or_else(|| {
            let mut known: Vec<_> = self.places.keys().collect();
            known.sort();
            known.truncate(20);
            PyValueError::new_err(format!("unknown arm {name:?}; the arms include {known:?}"))
        })
    }

    /// `None` for a removed arm that still awaits a reply.
    pub fn place_of_reply(&self, name: &str) -> PyResult<Option<usize>> {
        match self.places.get(name) {
            Some(&place) => Ok(Some(place)),
            None if self.removed.iter().any(|(other, _)| other == name) => Ok(None),
            None => self.place(name).map(Some),
        }
    }

    /// Counts off a selection of a removed arm.
    pub fn ignore_reply(&mut self, name: &str) {
        self.removed.retain_mut(|(other, pending)| {
            *pending = pending.saturating_sub(u64::from(other == name));
            *pending > 0
        });
    }

    pub fn mask(&self, available: &[&str]) -> PyResult<Vec<bool>> {
        let mut mask = vec![false; self.list.len()];
        for name in available {
            mask[self.place(name)?] = true;
        }
        Ok(mask)
    }

    pub fn add(&mut self, name: &Bound<'_, PyString>) -> PyResult<()> {
        let text = name.to_str()?;
        self.removed.retain(|(other, _)| other != text);
        self.places.insert(text.to_owned(), self.list.len());
        self.list.push(name.clone().unbind());
        Ok(())
    }

    pub fn remove(&mut self, name: &str, place: usize, pending: u64) {
        self.list.remove(place);
        self.places.remove(name);
        self.places.values_mut().for_each(|other| *other -= usize::from(*other > place));
        self.removed.extend((pending > 0).then(|| (name.to_owned(), pending)));
        self.removed.drain(..self.removed.len().saturating_sub(MOST_REMOVED));
    }
}
