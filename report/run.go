package report

import "time"

// Run holds what a report knows apart from its events.
type Run struct {
	Command   []string  `json:"command"`
	Directory string    `json:"directory"`
	Host      Host      `json:"host"`
	Start     time.Time `json:"start"`
	// Duration is how long the first process ran, in nanoseconds.
	Duration int64 `json:"duration_ns"`
	// Exit is nil if nobody saw the program end.
	Exit    *Exit    `json:"exit"`
	Domains []string `json:"domains"`
	// Lost counts the records that were dropped. A notice says why.
	Lost      int64      `json:"lost"`
	Notices   []Notice   `json:"notices"`
	Processes []Process  `json:"processes"`
	Incidents []Incident `json:"incidents"`
}

// Host is a machine. Op.Host and Process.Host hold its name.
type Host struct {
	Name string `json:"name"`
	OS   string `json:"os"`
	Arch string `json:"arch"`
}

// Exit is how the first process ended.
type Exit struct {
	Code   int    `json:"code"` // 128 + the number of the signal, if one ended it
	Signal string `json:"signal,omitempty"`
}

// Notice tells the reader about something that the report lacks.
type Notice struct {
	ID string `json:"id"`
	// Expected is set where the options asked for the gap, so that it needs no warning.
	Expected bool   `json:"expected,omitempty"`
	Message  string `json:"message"`
	Fix      string `json:"fix,omitempty"`
}

// Process is one that recorded something. A process that did so before and after an exec appears twice.
type Process struct {
	Host      string            `json:"host"`
	ID        uint32            `json:"pid"`
	Parent    uint32            `json:"parent"`
	Command   string            `json:"command"`
	Threads   map[uint32]string `json:"threads"`             // names, by Op.Thread
	Devices   map[string]string `json:"devices,omitempty"`   // product names, by Op.Device
	Libraries map[string]uint64 `json:"libraries,omitempty"` // versions of those used for tracing, by path
	// Pool names the framework in it that takes device memory in large segments, and hands them out itself.
	Pool string `json:"pool,omitempty"`
}
