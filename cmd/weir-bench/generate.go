package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strconv"
	"time"
)

// The generators work out the expected output from the values that they draw, with the
// standard library alone. Nothing here may share code with weir.

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// A dataset is input in several files, whose rows a flow sorts into two JSON Lines files.
type dataset struct {
	files          int
	extension      string
	header         string
	special, usual string
	// row writes row id, and returns what it becomes (nil if it is dropped) and where that goes.
	row func(id int, in *bufio.Writer) (record any, special bool, err error)
}

func (d dataset) write(f *fixture) error {
	return f.write(path.Join(expectedDir, d.special), func(special *bufio.Writer) error {
		return f.write(path.Join(expectedDir, d.usual), func(usual *bufio.Writer) error {
			return d.writeInput(f, map[bool]*json.Encoder{true: json.NewEncoder(special), false: json.NewEncoder(usual)})
		})
	})
}

func (d dataset) writeInput(f *fixture, expected map[bool]*json.Encoder) error {
	files := min(d.files, f.count)
	for part := range files {
		err := f.write(fmt.Sprintf("%s/part-%02d.%s", inDir, part, d.extension), func(in *bufio.Writer) error {
			fmt.Fprint(in, d.header)
			for id := part * f.count / files; id < (part+1)*f.count/files; id++ {
				record, special, err := d.row(id, in)
				if err == nil && record != nil {
					err = expected[special].Encode(record)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type reading struct {
	ID     string   `json:"id"`
	Time   string   `json:"ts"`
	Device string   `json:"device"`
	Type   string   `json:"type"`
	Value  any      `json:"value"`
	Unit   string   `json:"unit"`
	Scaled *float64 `json:"scaled,omitempty"`
}

// readings is a CSV table of about 60 bytes a row. One device name in 16 needs quotes, and
// one unit in 32 is empty. expect turns a row into the flow's result.
func readings(random *rand.Rand, files int, expect func(r *reading, value float64) (alarm bool)) dataset {
	return dataset{
		files: files, extension: "csv", header: "id,ts,device,type,value,unit\n", special: "alarms.jsonl", usual: "readings.jsonl",
		row: func(id int, in *bufio.Writer) (any, bool, error) {
			kind := pick(random, [2]string{"Temperature", "°C"}, [2]string{"Humidity", "%"}, [2]string{"Pressure", "kPa"}, [2]string{"Flow", "l/min"})
			value := float64(random.IntN(11000)-1000) / 100
			cell := strconv.FormatFloat(value, 'f', 2, 64)
			r := &reading{
				ID: strconv.Itoa(id), Time: epoch.Add(time.Duration(id) * time.Second).Format(time.RFC3339),
				Device: fmt.Sprintf("sensor-%04d", random.IntN(5000)), Type: kind[0], Value: cell, Unit: kind[1],
			}
			if random.IntN(16) == 0 {
				r.Device = pick(random, "kiln, north", `pipe 3" east`, "Kühlhaus, Süd", "炉, 第二", "tank\nroof")
			}
			if random.IntN(32) == 0 {
				r.Unit = ""
			}
			err := csv.NewWriter(in).Write([]string{r.ID, r.Time, r.Device, r.Type, cell, r.Unit}) // it adopts in as its buffer
			return r, expect(r, value), err
		},
	}
}

func generateRecords(files int) func(*fixture) error {
	return func(f *fixture) error {
		return readings(f.random, files, func(r *reading, value float64) bool {
			scaled := float64(value*1.8) + 32 // the conversion forbids a fused multiply-add, which rounds differently
			r.Value, r.Scaled = value, &scaled
			return r.Type == "Temperature" && value >= 70
		}).write(f)
	}
}

func generateEvents(f *fixture) error {
	return readings(f.random, 5, func(r *reading, _ float64) bool { return r.Type == "Temperature" }).write(f)
}

type logLine struct {
	Time    string     `json:"ts"`
	Level   string     `json:"level"`
	Service string     `json:"service"`
	Msg     string     `json:"msg,omitempty"`
	Message string     `json:"message,omitempty"`
	Status  int        `json:"status"`
	Latency float64    `json:"latency_ms"`
	Trace   string     `json:"trace_id"`
	Request logRequest `json:"request"`
	User    *logUser   `json:"user"`
	Env     string     `json:"env,omitempty"`
}

type logRequest struct {
	Method  string  `json:"method"`
	Path    string  `json:"path"`
	Referer *string `json:"referer"`
}

type logUser struct {
	ID    int      `json:"id"`
	City  string   `json:"city"`
	Roles []string `json:"roles"`
}

// newLogLine draws about 300 bytes of JSON.
func newLogLine(random *rand.Rand, id int) *logLine {
	home := "https://example.com/"
	line := &logLine{
		Time:    epoch.Add(time.Duration(id) * time.Millisecond).Format("2006-01-02T15:04:05.000Z"),
		Level:   pick(random, "debug", "info", "info", "info", "warn"),
		Service: pick(random, "checkout", "search", "billing", "gateway"),
		Msg: pick(random, "request completed", "request completed", "served from the cache", "upstream was slow to answer",
			`no item named "blue mug"`, "Zahlung bestätigt ✓", "retrying\n\tat C:\\app\\main", "注文を受け付けました 🎉"),
		Status:  pick(random, 200, 200, 200, 200, 200, 200, 201, 304, 404, pick(random, 499, 500, 503)),
		Latency: float64(random.IntN(200_000)) / 100,
		Trace:   fmt.Sprintf("%016x", random.Uint64()),
		Request: logRequest{pick(random, "GET", "GET", "POST"), "/api/orders/" + strconv.Itoa(id), pick(random, nil, nil, &home)},
	}
	if random.IntN(8) > 0 {
		line.User = &logUser{
			random.IntN(100_000), pick(random, "Leeds", "Austin", "Lagos", "São Paulo"),
			pick(random, []string{}, []string{"buyer"}, []string{"buyer", "admin"}),
		}
	}
	return line
}

func generateLogs(f *fixture) error {
	return dataset{
		files: 10, extension: "jsonl", special: "errors.jsonl", usual: "ok.jsonl",
		row: func(id int, in *bufio.Writer) (any, bool, error) {
			line := newLogLine(f.random, id)
			if err := json.NewEncoder(in).Encode(line); err != nil || line.Level == "debug" {
				return nil, false, err
			}
			line.Msg, line.Message, line.Env = "", line.Msg, "prod"
			return line, line.Status >= 500, nil
		},
	}.write(f)
}

func generateFiles(f *fixture) error {
	for i := range f.count {
		name := fmt.Sprintf("%06d.bin", i)
		if err := f.writeCopied(name, name); err != nil {
			return err
		}
	}
	return nil
}

// writeCopied writes 1 KB of input that must come out unchanged.
func (f *fixture) writeCopied(inName, outName string) error {
	content := make([]byte, 1000)
	for i := range content {
		content[i] = byte(f.random.Uint32())
	}
	fill := func(w *bufio.Writer) error {
		_, err := w.Write(content)
		return err
	}
	return errors.Join(f.write(path.Join(inDir, inName), fill), f.write(path.Join(expectedDir, outName), fill))
}
