//! A compiled rule's heap, which Python fills at the start and reads in a scene.

use crate::guarded;
use numpy::PyReadonlyArray1;
use pyo3::{exceptions::PyValueError, prelude::*};
use satisfice_core::learner::{self, EntryLayout};

#[pyclass(from_py_object, module = "satisfice._core")]
#[derive(Clone)]
pub struct Heap(pub learner::Heap);

#[pymethods]
impl Heap {
    /// `limit` is the most words that all heaps together may grow to.
    #[new]
    fn new(limit: usize) -> Self {
        Heap(learner::Heap::new(limit))
    }

    /// The handle of a new block. `entry` has the width of an entry, and as bits, which of its words are handles.
    fn add(
        &mut self,
        words: PyReadonlyArray1<u64>,
        entries: usize,
        entry: (usize, u64),
        is_shared: bool,
    ) -> PyResult<u64> {
        let (words, (width, links)) = (words.as_slice()?.to_vec(), entry);
        guarded(|| Ok(self.0.add(EntryLayout { width, links }, entries, words, is_shared)))
    }

    /// The address of a block, how many entries it has, and how many words lie there.
    fn place(&self, handle: u64) -> PyResult<(usize, usize, usize)> {
        self.0.place(handle).ok_or_else(|| PyValueError::new_err("no such block"))
    }

    fn set_fields(&mut self, fields: Vec<u64>, links: Vec<u64>, temporaries: usize) -> PyResult<()> {
        guarded(|| {
            self.0.set_fields(fields, &links, temporaries);
            Ok(())
        })
    }

    fn fields(&self) -> &[u64] {
        self.0.fields()
    }

    /// The words that a copy would take.
    fn size(&self) -> usize {
        self.0.size()
    }
}
