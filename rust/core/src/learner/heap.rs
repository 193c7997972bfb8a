//! All that a compiled rule keeps in one run: its fields, and its lists and arrays.
//!
//! The machine code names a block by its handle, never by its address. So a copy of the heap is a copy of the rule, in
//! which two names for one list are still one list.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A block with more words than this gives them back when it is freed.
const LARGE: usize = 1 << 12;

/// The words in the blocks of all heaps, since runs on all threads share the machine's memory.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// What the machine code reads of a block. It sets `entries` itself, up to the `room`, and uses a block again if it holds the only reference.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Head {
    address: usize,
    entries: usize,
    room: usize,
    references: usize,
}

/// How many words an entry has, and as bits, which of them are handles.
#[derive(Clone, Copy, Default)]
pub struct EntryLayout {
    pub width: usize,
    pub links: u64,
}

#[derive(Default)]
struct Block {
    entry: EntryLayout,
    own: Vec<u64>,
    /// A table that no rule changes, which all runs share.
    shared: Option<Arc<[u64]>>,
}

impl Block {
    fn words(&self) -> &[u64] {
        self.shared.as_deref().unwrap_or(&self.own)
    }

    /// Whether its words stay for the next list or array when it is freed.
    fn is_worth_keeping(&self) -> bool {
        self.own.len() <= LARGE && self.shared.is_none()
    }

    fn of(entry: EntryLayout, own: Vec<u64>, shared: Option<Arc<[u64]>>) -> Self {
        HELD.fetch_add(own.len(), Relaxed);
        Block { entry, own, shared }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.own.is_empty() {
            HELD.fetch_sub(self.own.len(), Relaxed);
        }
    }
}

/// The handle 0 stands for no block.
#[repr(C)]
pub struct Heap {
    /// The address of `heads`, for the machine code.
    table: usize,
    /// The rule's fields. After them come the handles that keep its temporary lists and arrays alive.
    pub words: Vec<u64>,
    fields: usize,
    heads: Vec<Head>,
    blocks: Vec<Block>,
    spare: Vec<u64>,
    size: usize,
    /// The most words that all heaps together may grow to.
    limit: usize,
}

impl Default for Heap {
    fn default() -> Self {
        Heap::new(0)
    }
}

impl Heap {
    pub fn new(limit: usize) -> Self {
        let (words, heads, blocks, spare) = Default::default();
        Heap { table: 0, words, fields: 0, heads, blocks, spare, size: 0, limit }
    }

    /// `links` are the handles among the `fields`.
    pub fn set_fields(&mut self, fields: Vec<u64>, links: &[u64], temporaries: usize) {
        links.iter().for_each(|&handle| self.swap(0, handle));
        (self.fields, self.words) = (fields.len(), fields);
        self.words.resize(self.fields + temporaries, 0);
    }

    pub fn fields(&self) -> &[u64] {
        &self.words[..self.fields]
    }

    /// The words that a copy would take.
    pub fn size(&self) -> usize {
        self.size + self.words.len() + 8 * self.heads.len()
    }

    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.size > 16 * LARGE
    }

    /// The address of a block, how many entries it has, and how many words lie there.
    pub fn place(&self, handle: u64) -> Option<(usize, usize, usize)> {
        let head = self.heads.get(handle as usize)?;
        Some((head.address, head.entries, self.blocks[handle as usize].words().len()))
    }

    pub fn entries(&self, handle: u64) -> (EntryLayout, &[u64]) {
        let block = &self.blocks[handle as usize];
        (block.entry, &block.words()[..self.heads[handle as usize].entries * block.entry.width])
    }

    /// All words of a block, whatever its entries.
    #[inline(always)]
    pub(super) fn block(&self, handle: u64) -> &[u64] {
        &self.blocks[handle as usize].own
    }

    #[inline(always)]
    pub(super) fn block_mut(&mut self, handle: u64) -> &mut [u64] {
        &mut self.blocks[handle as usize].own
    }

    /// Copies these words of one block to the start of another.
    pub(super) fn copy(&mut self, from: u64, words: Range<usize>, to: u64) {
        let [from, to] =
            self.blocks.get_disjoint_mut([from as usize, to as usize]).expect("they are two blocks");
        to.own[..words.len()].copy_from_slice(&from.own[words]);
    }

    /// A block with these words, to which nothing refers yet.
    pub fn add(&mut self, entry: EntryLayout, entries: usize, words: Vec<u64>, is_shared: bool) -> u64 {
        let handle = self.vacant();
        let (own, shared) = if is_shared { (Vec::new(), Some(words.into())) } else { (words, None) };
        self.size = self.size + own.len() - self.blocks[handle as usize].own.len();
        self.blocks[handle as usize] = Block::of(entry, own, shared);
        self.heads[handle as usize].entries = entries;
        self.locate(handle as usize);
        self.for_links(handle, |heap, link| heap.swap(0, link));
        handle
    }

    /// Drops a reference to `old`, and gives one to an empty block with room for so many entries. It is 0 if they do not fit.
    #[inline]
    pub fn renew(&mut self, old: u64, entry: EntryLayout, room: usize) -> u64 {
        self.swap(old, 0);
        let handle = self.vacant();
        self.blocks[handle as usize].entry = entry;
        // An array that is made anew at each step often grows by an entry each time.
        if !self.reserve(handle, room.saturating_add(if old == 0 { 0 } else { room / 8 })) {
            self.spare.push(handle);
            return 0;
        }
        self.heads[handle as usize].references = 1;
        handle
    }

    /// Makes room for so many entries, and says whether there was memory for that.
    #[inline(always)]
    pub fn reserve(&mut self, handle: u64, room: usize) -> bool {
        let Block { entry, own, .. } = &self.blocks[handle as usize];
        // With a word to spare, an empty array has an address too.
        let more = room.saturating_mul(entry.width).max(1).saturating_sub(own.len());
        if more > 0 && !self.grow(handle, more) {
            return false;
        }
        let (Block { entry, own, .. }, head) =
            (&mut self.blocks[handle as usize], &mut self.heads[handle as usize]);
        (head.address, head.room) = (own.as_mut_ptr() as usize, own.len() / entry.width);
        true
    }

    #[cold]
    fn grow(&mut self, handle: u64, more: usize) -> bool {
        let own = &mut self.blocks[handle as usize].own;
        if HELD.load(Relaxed).saturating_add(more) > self.limit || own.try_reserve_exact(more).is_err() {
            return false;
        }
        HELD.fetch_add(more, Relaxed);
        own.resize(own.len() + more, 0);
        self.size += more;
        true
    }

    /// Moves one reference from `old` to `new`.
    #[inline]
    pub fn swap(&mut self, old: u64, new: u64) {
        if new != 0 {
            self.heads[new as usize].references += 1;
        }
        if old != 0 {
            self.heads[old as usize].references -= 1;
            if self.heads[old as usize].references == 0 {
                self.free(old);
            }
        }
    }

    /// Between two choices, the temporary blocks serve only to be used again.
    pub fn drop_temporaries(&mut self) {
        for word in self.fields..self.words.len() {
            let handle = std::mem::take(&mut self.words[word]);
            self.swap(handle, 0);
        }
    }

    #[inline(never)]
    fn free(&mut self, handle: u64) {
        let block = &self.blocks[handle as usize];
        if block.entry.links != 0 || !block.is_worth_keeping() {
            self.empty(handle);
        }
        self.heads[handle as usize] = Head::default();
        self.spare.push(handle);
    }

    /// Most blocks are short and hold only numbers, and so need none of this.
    #[inline(never)]
    fn empty(&mut self, handle: u64) {
        self.for_links(handle, |heap, link| heap.swap(link, 0));
        let block = &mut self.blocks[handle as usize];
        if !block.is_worth_keeping() {
            self.size -= std::mem::take(block).own.len();
        }
    }

    #[inline]
    fn for_links(&mut self, handle: u64, visit: fn(&mut Self, u64)) {
        let EntryLayout { width, links } = self.blocks[handle as usize].entry;
        if links != 0 {
            for word in 0..self.heads[handle as usize].entries * width {
                if links.checked_shr((word % width) as u32).unwrap_or(0) & 1 == 1 {
                    visit(self, self.blocks[handle as usize].words()[word]);
                }
            }
        }
    }

    #[inline]
    fn vacant(&mut self) -> u64 {
        self.spare.pop().unwrap_or_else(|| {
            let count = self.heads.len().max(1) + 1;
            self.heads.resize(count, Head::default());
            self.blocks.resize_with(count, Block::default);
            self.table = self.heads.as_mut_ptr() as usize;
            count as u64 - 1
        })
    }

    fn locate(&mut self, handle: usize) {
        let (Block { own, shared, .. }, head) = (&mut self.blocks[handle], &mut self.heads[handle]);
        head.address = shared.as_ref().map_or(own.as_mut_ptr() as usize, |words| words.as_ptr() as usize);
        head.room = head.room.max(head.entries);
    }
}

impl Clone for Heap {
    fn clone(&self) -> Self {
        let copy = |(block, head): (&Block, &Head)| match head.references {
            0 => Block::default(),
            _ => Block::of(block.entry, block.own.clone(), block.shared.clone()),
        };
        let blocks: Vec<_> = self.blocks.iter().zip(&self.heads).map(copy).collect();
        let (words, mut heads, spare) = (self.words.clone(), self.heads.clone(), self.spare.clone());
        let (table, size) = (heads.as_mut_ptr() as usize, blocks.iter().map(|block| block.own.len()).sum());
        let mut heap = Heap { table, words, heads, blocks, spare, size, ..*self };
        (0..heap.blocks.len()).for_each(|handle| heap.locate(handle));
        heap
    }
}

impl std::fmt::Debug for Heap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "a heap of {} words", self.size())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORD: EntryLayout = EntryLayout { width: 1, links: 0 };

    #[test]
    fn a_block_lives_as_long_as_something_refers_to_it() {
        let mut heap = Heap::new(usize::MAX);
        let inner = heap.add(WORD, 2, vec![7, 8], false);
        let outer = heap.add(EntryLayout { width: 2, links: 0b10 }, 1, vec![5, inner], false);
        heap.set_fields(vec![outer], &[outer], 0);
        let copy = heap.clone();
        heap.swap(outer, 0);
        assert_eq!(heap.spare, [inner, outer]);
        assert_eq!(copy.entries(inner).1, [7, 8]);
        assert_ne!(copy.place(inner).unwrap().0, heap.blocks[inner as usize].own.as_ptr() as usize);
    }

    #[test]
    fn a_block_beyond_the_limit_is_refused() {
        let mut heap = Heap::new(1 << 20);
        assert_eq!(heap.renew(0, WORD, 1 << 21), 0);
        assert_eq!(heap.renew(0, EntryLayout { width: 8, links: 0 }, usize::MAX / 2), 0);
        assert_ne!(heap.renew(0, WORD, 10), 0);
    }
}
