package pairing

import (
	"errors"
	"path/filepath"
	"testing"
	"time"
)

func TestChildHasItsParentsGrantAndNoLonger(t *testing.T) {
	grant := Grant{Scopes: []string{"read"}, Allow: []string{"a.test"}, Strict: true, Writes: "deny", Browser: "work"}
	for name, end := range map[string]func(s *Store, child Session) error{
		"ended":   func(s *Store, child Session) error { s.EndChild(child); return nil },
		"revoked": func(s *Store, _ Session) error { return s.Revoke("parent", ByOwner) },
		"another grant": func(s *Store, _ Session) error {
			_, err := s.Mint(MintRequest{SessionID: "parent", Grant: Grant{Scopes: []string{"act"}}})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := func(err, kind error) {
				t.Helper()
				if !errors.Is(err, kind) {
					t.Fatalf("got %v, want %v", err, kind)
				}
			}
			path, now := filepath.Join(t.TempDir(), "state.json"), time.Now()
			options := Options{Now: func() time.Time { return now }}
			s, err := Open(path, options)
			want(err, nil)
			parent, err := s.Mint(MintRequest{SessionID: "parent", Grant: grant})
			want(err, nil)
			child, err := s.StartChild(parent.Access, "")
			want(err, nil)
			if !child.Session.equal(grant) || child.Session.ParentKey != parent.Session.Key {
				t.Errorf("the child is %+v", child.Session)
			}
			_, err = s.Mint(MintRequest{SessionID: child.Session.ID, Grant: grant})
			want(err, ErrInvalid)

			now = now.Add(time.Hour)
			_, err = s.StartChild(parent.Access, "")
			want(err, ErrExpired)
			_, err = s.Mint(MintRequest{SessionID: "parent", Grant: grant})
			want(err, nil)
			_, err = s.Authenticate(child.Access)
			want(err, nil)

			afterCrash, err := Open(path, options)
			want(err, nil)
			if left := afterCrash.Sessions(); len(left) != 1 || left[0].ID != "parent" {
				t.Errorf("a restart finds %+v", left)
			}

			want(end(s, child.Session), nil)
			_, err = s.Authenticate(child.Access)
			want(err, ErrUnauthorized)
			for _, session := range s.Sessions() {
				if session.ID == child.Session.ID {
					t.Error("the child is still listed")
				}
			}
		})
	}
}
