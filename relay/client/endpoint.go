package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/relayd/relayd/relay/action"
)

const maxReplyBytes = 256 << 20

// httpClient uses no proxy and follows no redirect, so that a credential goes
// only where it was sent.
var httpClient = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 16},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// lostReply is the error of a request that may have arrived.
type lostReply struct{ error }

func (l lostReply) Unwrap() error { return l.error }

type endpoint struct{ url string }

func (e endpoint) call(ctx context.Context, method, route, token string, body, reply any) error {
	var data []byte
	if body != nil {
		var err error
		if data, err = json.Marshal(body); err != nil {
			return err
		}
	}
	response, err := e.open(ctx, method, route, token, http.Header{"Content-Type": {"application/json"}}, data)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)); err != nil {
		return lostReply{err}
	}
	return jsonv1.Unmarshal(data, reply)
}

// open gives a response only if its status is 200.
func (e endpoint) open(ctx context.Context, method, route, token string, header http.Header, data []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.url+route, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header = header
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := httpClient.Do(request)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && ctx.Err() == nil {
		return nil, fmt.Errorf("%w at %s; start it with `relayd serve`", ErrNoDaemon, e.url)
	}
	if err != nil {
		return nil, lostReply{err}
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)); err != nil {
		return nil, lostReply{err}
	}
	refusal := &action.Error{}
	if json.Unmarshal(data, refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("the program at %s answered with status %d, and not as relayd does", e.url, response.StatusCode)
	}
	return nil, refusal
}
