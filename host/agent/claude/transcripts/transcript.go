package transcripts

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"sync/atomic"
)

const (
	// bufferSize fits a core's own cache. Longer lines are decoded in pieces.
	bufferSize = 256 << 10
	// edgeSize is how much of each end of a file is compared to tell an append from a rewrite.
	edgeSize = 4 << 10
)

// stamp changes whenever a file does.
type stamp struct {
	size, modified int64
	changed        int64 // of the inode, which no program can set back; 0 on Windows
	identity       int64 // tells a file from one put in its place
}

// record is one message as one file has it.
type record struct {
	id      uint64 // a hash of the message id, or 0 without one
	request uint64 // the same of the request id
	at      int64  // Unix milliseconds
	origin  uint32 // index into the transcript's origins
	flags   uint16
	repeat  bool // set by markRepeats, and not cached
	counts
}

// The flags of a record.
const (
	sidechain = 1 << iota // a subagent's, or a side question's, which replays its parent's replies under new request ids
	streaming             // written before the reply ended, so its counts may not be final
)

// sameReply reports whether two records with one message id are copies. Some gateways give many replies the same
// id, and some send no request id either. Then only the size of the prompt tells them apart.
func (r *record) sameReply(other *record) bool {
	switch flags := r.flags | other.flags; {
	case flags&sidechain != 0:
		return true
	case r.request != 0 && other.request != 0:
		return r.request == other.request
	default:
		return flags&streaming != 0 || r.prompt() == other.prompt()
	}
}

// beats reports whether r is the better copy of a message: not a replay, or else the larger, or else the earlier.
func (r *record) beats(other *record) bool {
	if a, b := r.flags&sidechain, other.flags&sidechain; a != b {
		return a < b
	}
	if a, b := r.sum(), other.sum(); a != b {
		return a > b
	}
	return r.at < other.at
}

// origin is what many records of a file share.
type origin struct{ model, session, cwd string }

// transcript is all that is known of one file, and what the cache keeps.
type transcript struct {
	stamp   stamp
	edges   uint32 // checksum of both ends of the file
	origins []origin
	records []record

	// A last line without its newline may still grow, so reading resumes before it.
	offset     int64 // where whole lines end
	settled    int   // how many records came from whole lines
	malformed  int   // whole lines that may have held usage
	unfinished int   // 1 if the last line is incomplete and may hold usage
}

// reader reads transcripts, one at a time, reusing its buffers.
type reader struct {
	in      *bufio.Reader
	parser  lineParser
	origins map[origin]uint32
	edge    [edgeSize]byte
	read    *atomic.Int64 // bytes of lines, over all readers
}

func newReader(read *atomic.Int64) *reader {
	return &reader{in: bufio.NewReaderSize(nil, bufferSize), origins: map[origin]uint32{}, read: read}
}

// update reads a file as far as now says. If it has only grown since old, just the rest is read.
func (r *reader) update(ctx context.Context, path string, now stamp, old *transcript) (*transcript, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()

	t := &transcript{}
	if old != nil && now.identity == old.stamp.identity && now.size > old.stamp.size {
		if sum, err := r.edges(f, old.stamp.size); err == nil && sum == old.edges {
			*t = *old
			t.records, t.unfinished = old.records[:old.settled], 0
		}
	}
	t.stamp = now
	if t.edges, err = r.edges(f, now.size); err != nil {
		return nil, err
	}
	return t, r.readLines(ctx, io.NewSectionReader(f, t.offset, now.size-t.offset), t)
}

// edges sums the start and the end of a file's first size bytes.
func (r *reader) edges(f io.ReaderAt, size int64) (sum uint32, err error) {
	for _, at := range slices.Compact([]int64{0, max(0, size-edgeSize)}) {
		n, err := f.ReadAt(r.edge[:min(size, edgeSize)], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, r.edge[:n])
	}
	return sum, nil
}

// readLines adds the lines of src to t.
func (r *reader) readLines(ctx context.Context, src io.Reader, t *transcript) error {
	r.in.Reset(src)
	clear(r.origins)
	for i, o := range t.origins {
		r.origins[o] = uint32(i)
	}
	var read int64
	defer func() { r.read.Add(read) }()
	for {
		v, size, err := r.readLine(ctx)
		read += size
		whole := err == nil
		switch {
		case !whole && !errors.Is(err, io.EOF):
			return err
		case v == counted:
			r.addRecords(t, whole)
		case v == malformed && whole:
			t.malformed++
		case v == malformed:
			t.unfinished = 1
		}
		if !whole {
			return nil
		}
		t.offset += size
		t.settled = len(t.records)
	}
}

// readLine parses the next line. The error is io.EOF if no newline ends it.
func (r *reader) readLine(ctx context.Context) (v verdict, size int64, err error) {
	start, err := r.in.ReadSlice('\n')
	if ctx.Err() != nil {
		return irrelevant, 0, ctx.Err()
	}
	if !errors.Is(err, bufio.ErrBufferFull) {
		return r.parser.parse(start, nil), int64(len(start)), err
	}
	return r.readLongLine(ctx, start)
}

func (r *reader) readLongLine(ctx context.Context, start []byte) (v verdict, size int64, err error) {
	size, err = int64(len(start)), bufio.ErrBufferFull
	more := func() (piece []byte, last bool) {
		if err = ctx.Err(); err == nil {
			piece, err = r.in.ReadSlice('\n')
		}
		size += int64(len(piece))
		return piece, !errors.Is(err, bufio.ErrBufferFull)
	}
	v = r.parser.parse(start, more)
	for errors.Is(err, bufio.ErrBufferFull) {
		more()
	}
	return v, size, err
}

// addRecords turns the line just parsed into records of t: one for the reply, and one for each of its extras.
func (r *reader) addRecords(t *transcript, whole bool) {
	p := &r.parser
	rec := record{id: hash(p.id), request: hash(p.request), at: p.at.UnixMilli(), origin: r.origin(t, p.model), counts: p.counts}
	if p.sidechain {
		rec.flags |= sidechain
	}
	if p.streaming {
		rec.flags |= streaming
	}
	t.add(rec, whole)
	for i, e := range p.extras {
		part := rec
		if part.counts = e.counts; len(e.model) > 0 {
			part.origin = r.origin(t, e.model)
		}
		if rec.id != 0 {
			part.id = hash(fmt.Appendf(nil, "%s\x00%d", p.id, i))
		}
		t.add(part, whole)
	}
}

// hash shortens an id. Among a million, two share a hash once in 37 million histories.
func hash(id []byte) uint64 {
	if len(id) == 0 {
		return 0
	}
	h := fnv.New64a()
	_, _ = h.Write(id)
	return h.Sum64()
}

// origin finds or adds the origin of the line just parsed.
func (r *reader) origin(t *transcript, model []byte) uint32 {
	p := &r.parser
	i, known := r.origins[origin{string(model), string(p.session), string(p.cwd)}]
	if !known {
		o := origin{string(model), string(p.session), string(p.cwd)}
		i = uint32(len(t.origins))
		r.origins[o] = i
		t.origins = append(t.origins, o)
	}
	return i
}

// add appends a record. A reply has a line for each content block, so neighbours are merged here,
// unless the line is not whole and may yet turn out otherwise.
func (t *transcript) add(rec record, whole bool) {
	n := len(t.records)
	if !whole || n == 0 || rec.id == 0 || t.records[n-1].id != rec.id || !rec.sameReply(&t.records[n-1]) {
		t.records = append(t.records, rec)
	} else if rec.beats(&t.records[n-1]) {
		t.records[n-1] = rec
	}
}
