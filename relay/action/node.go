package action

// A Node is a daemon that has joined the same NATS server.
type Node struct {
	Name         string    `json:"name"`
	Version      string    `json:"version"`
	Capabilities []Scope   `json:"capabilities" doc:"The most that a caller may have."`
	Browsers     []Browser `json:"browsers" doc:"Those that it shares."`
	Sessions     int       `json:"sessions" doc:"How many it has for callers."`
	MaxSessions  int       `json:"max_sessions"`
}

// Nodes is the reply of the nodes route.
type Nodes struct {
	Nodes []Node `json:"nodes"`
}
