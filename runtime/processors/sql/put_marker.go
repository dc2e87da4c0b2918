package sql

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/weir/weir/runtime/component"
)

// A marker is needed until the engine has settled its batch, of which a destination
// hears nothing, and with concurrency a newer batch does not prove it. So one goes
// only when it is both old and far behind; the second holds through any downtime.
const (
	markerTable   = "weir_deliveries"
	keptMarkers   = 1000
	keptMarkerAge = 10 * time.Minute
)

// outcome is what a committed transaction did with a batch. The marker holds it, so
// that a replay settles the batch in the same way without writing a row.
type outcome struct {
	// Count is how many FlowFiles, from the head of the batch, the transaction covered.
	Count int `json:"count"`
	// Failed holds the reasons of whole FlowFiles, by their place in the batch.
	Failed map[int]string `json:"failed,omitempty"`
	// Rejected is in the order of the records.
	Rejected []rejectedRun `json:"rejected,omitempty"`
	Reasons  []string      `json:"reasons,omitempty"`

	reasonAt map[string]int
}

// rejectedRun is neighbouring records of one FlowFile that were rejected for one reason.
type rejectedRun struct {
	File   int `json:"f"`
	First  int `json:"at"`
	Count  int `json:"n"`
	Reason int `json:"why"`
}

func (o *outcome) fail(file int, cause error) {
	if o.Failed == nil {
		o.Failed = map[int]string{}
	}
	o.Failed[file] = cause.Error()
}

func (o *outcome) reject(file, position int, cause error) {
	text := cause.Error()
	reason, known := o.reasonAt[text]
	if !known {
		if o.reasonAt == nil {
			o.reasonAt = map[string]int{}
		}
		reason = len(o.Reasons)
		o.reasonAt[text], o.Reasons = reason, append(o.Reasons, text)
	}
	if n := len(o.Rejected); n > 0 {
		if last := &o.Rejected[n-1]; last.File == file && last.Reason == reason && last.First+last.Count == position {
			last.Count++
			return
		}
	}
	o.Rejected = append(o.Rejected, rejectedRun{file, position, 1, reason})
}

// rejectAgain reads every FlowFile, so that the engine also meets the unreadable records again.
func (o *outcome) rejectAgain(d component.Delivery, batch []*component.FlowFile) error {
	runs := o.Rejected
	for file, f := range batch[:o.Count] {
		if _, failed := o.Failed[file]; failed {
			continue
		}
		position := 0
		for records, err := range d.Records(f) {
			if err != nil {
				return err
			}
			for r := range records.All() {
				if len(runs) > 0 && runs[0].File == file && runs[0].First <= position {
					d.Reject(f, r, errors.New(o.Reasons[runs[0].Reason]))
					if position == runs[0].First+runs[0].Count-1 {
						runs = runs[1:]
					}
				}
				position++
			}
		}
		for len(runs) > 0 && runs[0].File == file { // a changed reader may give fewer records
			runs = runs[1:]
		}
	}
	return nil
}

// findMarker returns nil for a batch that has not been committed.
func (p *putter) findMarker(tx *sql.Tx, token string) (*outcome, error) {
	statements := p.db.dialect.markers()
	if _, err := tx.Exec(statements.create); err != nil {
		return nil, err
	}
	var encoded []byte
	err := tx.QueryRow(statements.find, p.setup.Identity, token).Scan(&encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found := &outcome{}
	return found, json.Unmarshal(encoded, found)
}

func (p *putter) addMarker(tx *sql.Tx, token string, result *outcome) error {
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	statements, now := p.db.dialect.markers(), time.Now()
	if _, err := tx.Exec(statements.insert, p.setup.Identity, token, now.UnixNano(), string(encoded)); err != nil {
		return err
	}
	_, err = tx.Exec(statements.prune, p.setup.Identity, now.Add(-keptMarkerAge).UnixNano(), keptMarkers)
	return err
}
