//! Metadata removal for the ISO base media file format: MP4, M4A, MOV and AVIF.
//!
//! Boxes are overwritten with `free` boxes of the same size, so sample offsets stay valid.

use std::ops::Range;

use super::binary::read_big_endian;
use crate::base::limits;

/// The box types that a file can start with. Old QuickTime files have no `ftyp`.
pub const FIRST_BOX_TYPES: [&[u8; 4]; 5] = [b"ftyp", b"moov", b"mdat", b"wide", b"free"];

/// The byte ranges of a box in the file.
#[derive(Clone)]
struct MediaBox {
    box_type: [u8; 4],
    start: usize,
    payload: Range<usize>,
}

struct BoxEditor<'a> {
    input: &'a [u8],
    output: Vec<u8>,
    /// Number of bytes that may still be zeroed. This budget bounds the work for a file whose samples overlap.
    remaining_erase_count: usize,
}

pub fn strip_isobmff(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut editor = BoxEditor { input: bytes, output: bytes.to_vec(), remaining_erase_count: bytes.len() };
    let file = MediaBox { box_type: *b"file", start: 0, payload: 0..bytes.len() };
    // A vendor's trailer after the last box is dropped.
    editor.output.truncate(editor.list_children(&file).last()?.payload.end);
    editor.find_child(&file, &[b"mdat"]).or_else(|| editor.find_child(&file, &[b"meta", b"idat"]))?;
    editor.strip_children(&file, 0)?;
    Some(editor.output)
}

impl BoxEditor<'_> {
    /// Lists the child boxes of `parent`, stopping at the first incomplete box.
    fn list_children(&self, parent: &MediaBox) -> Vec<MediaBox> {
        let bytes = &self.input[..parent.payload.end];
        let mut start = parent.payload.start;
        // These boxes have a version, flags or an entry count before their children. QuickTime's `meta` has none.
        start += match (&parent.box_type, bytes.get(start)) {
            (b"meta", _) if read_big_endian(bytes, start, 4) == Some(0) => 4,
            (b"iinf", Some(0)) => 6,
            (b"iinf" | b"stsd", _) => 8,
            _ => 0,
        };
        let read_next = || {
            let (header_size, size) = match read_big_endian(bytes, start, 4)? {
                0 => (8, bytes.len() - start),
                1 => (16, read_big_endian(bytes, start + 8, 8)?),
                size => (8, size),
            };
            let payload = start + header_size..start.checked_add(size)?;
            bytes.get(payload.clone())?;
            let child = MediaBox { box_type: *bytes[start + 4..].first_chunk()?, start, payload };
            start = child.payload.end;
            Some(child)
        };
        std::iter::from_fn(read_next).collect()
    }

    /// Finds the descendant of `parent` at a `path` of box types.
    fn find_child(&self, parent: &MediaBox, path: &[&[u8; 4]]) -> Option<MediaBox> {
        path.iter().try_fold(parent.clone(), |parent, &box_type| {
            self.list_children(&parent).into_iter().find(|child| child.box_type == *box_type)
        })
    }

    fn find_payload(&self, parent: &MediaBox, path: &[&[u8; 4]]) -> Option<&[u8]> {
        Some(&self.input[self.find_child(parent, path)?.payload])
    }

    fn has_gapless_tag(&self, media_box: &MediaBox) -> bool {
        self.input[media_box.payload.clone()].windows(8).any(|window| window == b"iTunSMPB")
    }

    fn strip_children(&mut self, parent: &MediaBox, depth: usize) -> Option<()> {
        limits::NESTING.check_amount(depth, "").ok()?;
        let mut parsed_end = parent.payload.start;
        for child in self.list_children(parent) {
            parsed_end = child.payload.end;
            match (&parent.box_type, &child.box_type) {
                (
                    b"file" | b"moof" | b"traf" | b"mdia" | b"minf",
                    b"moov" | b"moof" | b"traf" | b"minf" | b"stbl",
                )
                | (b"trak", b"mdia") => self.strip_children(&child, depth + 1)?,
                (b"moov", b"trak") => self.strip_track(parent, &child, depth + 1)?,
                (b"file", b"meta") if self.find_child(&child, &[b"iinf"]).is_some() => {
                    self.strip_image_items(&child)?;
                    self.strip_children(&child, depth + 1)?;
                }
                (b"meta", b"iprp") | (b"iprp", b"ipco") => self.strip_children(&child, depth + 1)?,
                (b"moov", b"udta") | (b"udta", b"meta") | (b"meta", b"ilst")
                    if self.has_gapless_tag(&child) =>
                {
                    self.strip_children(&child, depth + 1)?;
                }
                (b"ilst", b"----") if self.has_gapless_tag(&child) => {}
                // Erase the creation and modification times, which are 8 bytes each in version 1.
                (_, b"mvhd" | b"tkhd" | b"mdhd") => {
                    let end = if *self.input.get(child.payload.start)? == 1 { 20 } else { 12 };
                    self.erase_field(&child, 4..end);
                }
                // Erase the handler's vendor and name fields.
                (_, b"hdlr") => self.erase_field(&child, 12..child.payload.len()),
                (b"file", b"ftyp" | b"styp" | b"mdat" | b"sidx" | b"mfra")
                | (b"moov", b"mvex")
                | (b"trak", b"edts" | b"tapt")
                | (b"meta", b"dinf" | b"pitm" | b"iloc" | b"iinf" | b"iref" | b"idat" | b"grpl") => {}
                // `auxl` links an alpha track to its color track. Other reference types point to removed tracks.
                (b"trak", b"tref") if self.find_child(&child, &[b"auxl"]).is_some() => {}
                (b"file" | b"moov" | b"trak" | b"udta" | b"meta" | b"ilst", _)
                | (b"ipco", b"udes" | b"altt" | b"crtt" | b"mdft")
                | (_, b"udta" | b"meta" | b"uuid" | b"free" | b"skip") => self.replace_with_free_box(&child),
                _ => {}
            }
        }
        if depth > 0 {
            self.output[parsed_end..parent.payload.end].fill(0);
        }
        Some(())
    }

    /// Zeroes the `offsets` in the payload of `media_box`, clamped to that payload.
    fn erase_field(&mut self, media_box: &MediaBox, offsets: Range<usize>) {
        let payload = &mut self.output[media_box.payload.clone()];
        let size = payload.len();
        payload[offsets.start.min(size)..offsets.end.min(size)].fill(0);
    }

    fn replace_with_free_box(&mut self, media_box: &MediaBox) {
        self.output[media_box.start + 4..][..4].copy_from_slice(b"free");
        self.output[media_box.payload.clone()].fill(0);
    }

    /// Zeroes `size` bytes of sample data at the file `offset`.
    fn erase_data(&mut self, offset: usize, size: usize) -> Option<()> {
        self.remaining_erase_count = self.remaining_erase_count.checked_sub(size.max(1))?;
        self.output.get_mut(offset..)?.get_mut(..size)?.fill(0);
        Some(())
    }

    /// Removes a track that is neither audio nor video, such as a GPS log or chapter titles, with its samples.
    fn strip_track(&mut self, movie: &MediaBox, track: &MediaBox, depth: usize) -> Option<()> {
        let sample_table = self.find_child(track, &[b"mdia", b"minf", b"stbl"])?;
        match self.find_payload(track, &[b"mdia", b"hdlr"])?.get(8..12)? {
            b"soun" => {}
            b"vide" | b"pict" | b"auxv" => {
                for entry in self.list_children(&self.find_child(&sample_table, &[b"stsd"])?) {
                    // Erase the compressor name field.
                    self.erase_field(&entry, 42..74);
                }
            }
            // In a fragmented file, the sample table does not locate the samples.
            _ if self.find_child(movie, &[b"mvex"]).is_some() => return None,
            _ => {
                self.replace_with_free_box(track);
                return self.erase_samples(&sample_table);
            }
        }
        self.strip_children(track, depth)
    }

    fn erase_samples(&mut self, sample_table: &MediaBox) -> Option<()> {
        let input = self.input;
        let find_table = |box_type| Some(&input[self.find_child(sample_table, &[box_type])?.payload]);
        let (sizes, runs) = (find_table(b"stsz")?, find_table(b"stsc")?);
        let (offsets, offset_size) =
            find_table(b"stco").map(|table| (table, 4)).or_else(|| Some((find_table(b"co64")?, 8)))?;
        let (mut run_index, mut sample_index) = (0, 0);
        for chunk_index in 0..read_big_endian(offsets, 4, 4)? {
            // The first field of a `stsc` entry is the 1-based index of its first chunk.
            if read_big_endian(runs, 8 + 12 * (run_index + 1), 4) == Some(chunk_index + 1) {
                run_index += 1;
            }
            let mut offset = read_big_endian(offsets, 8 + offset_size * chunk_index, offset_size)?;
            for _ in 0..read_big_endian(runs, 12 + 12 * run_index, 4)? {
                let size = match read_big_endian(sizes, 4, 4)? {
                    0 => read_big_endian(sizes, 12 + 4 * sample_index, 4)?,
                    constant_size => constant_size,
                };
                self.erase_data(offset, size)?;
                (offset, sample_index) = (offset + size, sample_index + 1);
            }
        }
        Some(())
    }

    /// Zeroes the Exif and XMP items of an image, and sets their type to `free`, which decoders skip.
    fn strip_image_items(&mut self, meta: &MediaBox) -> Option<()> {
        let mut removed_ids = std::collections::HashSet::new();
        for entry in self.list_children(&self.find_child(meta, &[b"iinf"])?) {
            let payload = &self.input[entry.payload.clone()];
            let id_size = if *payload.first()? == 3 { 4 } else { 2 };
            let type_offset = 6 + id_size;
            if matches!(payload.get(type_offset..type_offset + 4)?, b"Exif" | b"mime" | b"uri ") {
                removed_ids.insert(read_big_endian(payload, 4, id_size)?);
                self.output[entry.payload.start + type_offset..][..4].copy_from_slice(b"free");
            }
            // Erase the item's name and content type.
            self.erase_field(&entry, type_offset + 4..payload.len());
        }
        let inline_data_offset = self.find_child(meta, &[b"idat"]).map(|data| data.payload.start);
        let mut locations = &self.input[self.find_child(meta, &[b"iloc"])?.payload];
        let mut read_field = |size: usize| read_big_endian(locations.split_off(..size)?, 0, size);
        let (version, field_sizes) = (read_field(4)? >> 24, read_field(2)?);
        let [offset_size, length_size, base_size, index_size] =
            [12, 8, 4, 0].map(|shift| field_sizes >> shift & 15);
        let id_size = if version == 2 { 4 } else { 2 };
        for _ in 0..read_field(id_size)? {
            let is_removed = removed_ids.contains(&read_field(id_size)?);
            let is_inline = version > 0 && read_field(2)? & 15 == 1;
            let (_data_reference, base) = (read_field(2)?, read_field(base_size)?);
            let base = base.checked_add(if is_inline { inline_data_offset? } else { 0 })?;
            for _ in 0..read_field(2)? {
                read_field(if version > 0 { index_size } else { 0 })?;
                let (offset, length) = (read_field(offset_size)?, read_field(length_size)?);
                if is_removed {
                    self.erase_data(base.checked_add(offset)?, length)?;
                }
            }
        }
        Some(())
    }
}
