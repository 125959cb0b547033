package capture

import (
	"bytes"
	"encoding/gob"
	"slices"

	"github.com/gpuscope/gpuscope/internal/capture/spool"
	"github.com/gpuscope/gpuscope/report"
)

// commit writes a batch, saves the checkpoint that follows it, and frees their chunks, while the next is decoded.
type commit struct {
	batch  report.Batch
	leases []spool.Lease
	freed  bool
	done   chan error
}

func (r *recording) commitIfDue() error {
	events := len(r.State.Batch.Events)
	if events < groupEvents && len(r.Decoded) < min(heldChunks, r.Capacity/4) {
		return nil
	}
	if err := r.settle(); err != nil {
		return err
	}
	c, groups := &commit{leases: r.Decoded, done: make(chan error, 1)}, r.writer.Count()
	if events >= smallBatch {
		c.batch, r.State.Batch, r.spare = r.State.Batch, r.spare, report.Batch{}
		r.decoder.NextBatch()
		r.makeRoom()
		groups += (events + report.MaxGroupEvents - 1) / report.MaxGroupEvents
	}
	saved, unsaved := r.encode(groups)
	r.inFlight, r.Decoded = c, nil
	go func() {
		err := r.writer.Write(&c.batch)
		// If the checkpoint cannot be saved, the last one stays true as long as nothing is freed.
		if c.freed = err == nil && unsaved == nil && r.spool.SaveCheckpoint(saved) == nil; c.freed {
			for _, lease := range c.leases {
				r.spool.Release(lease)
			}
		}
		c.done <- err
	}()
	return nil
}

// settle waits for the commit in flight, and takes back whatever it could not do.
func (r *recording) settle() error {
	c := r.inFlight
	if c == nil {
		return nil
	}
	err := <-c.done
	if r.inFlight = nil; c.freed {
		for _, lease := range c.leases {
			delete(r.decoded, lease.Serial)
		}
	} else {
		r.Decoded = slices.Concat(c.leases, r.Decoded)
	}
	if batch := &r.State.Batch; err != nil {
		for _, event := range c.batch.Events {
			event.Op += len(batch.Ops)
			batch.Events = append(batch.Events, event)
		}
		batch.Ops = append(batch.Ops, c.batch.Ops...)
	} else if c.batch.Events != nil {
		r.spare = c.batch
	}
	return err
}

// makeRoom sizes the batch once. Growing it step by step would touch five times the memory, and slices.Grow
// would touch it all now.
func (r *recording) makeRoom() {
	if events := &r.State.Batch.Events; cap(*events) < groupEvents {
		*events = append(make([]report.Event, 0, groupEvents*5/4), *events...)
	}
}

func (r *recording) writeBatch() error {
	if err := r.settle(); err != nil {
		return err
	}
	if err := r.writer.Write(&r.State.Batch); err != nil {
		return err
	}
	r.decoder.NextBatch()
	return nil
}

func (r *recording) encode(groups int) ([]byte, error) {
	r.Groups = groups
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(&r.checkpoint)
	return encoded.Bytes(), err
}

// save needs no commit to be in flight, and so does release.
func (r *recording) save() error {
	encoded, err := r.encode(r.writer.Count())
	if err != nil {
		return err
	}
	return r.spool.SaveCheckpoint(encoded)
}

func (r *recording) release() {
	for _, lease := range r.Decoded {
		r.spool.Release(lease)
	}
	r.Decoded = r.Decoded[:0]
	clear(r.decoded)
}
