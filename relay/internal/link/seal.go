package link

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
)

// A sealer encrypts or decrypts one direction of a link. Proofs alone would
// not stop an impostor on the port from passing the handshake on to the real
// daemon and then adding commands. The nonce counts messages, so none can be
// replayed, dropped or reordered.
type sealer struct {
	aead  cipher.AEAD
	count uint64
}

func newSealer(key []byte) (*sealer, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCM(block)
	return &sealer{aead: aead}, err
}

func (s *sealer) nextNonce() []byte {
	nonce := binary.BigEndian.AppendUint64(make([]byte, 4, 12), s.count)
	s.count++
	return nonce
}

func (s *sealer) seal(plain []byte) []byte { return s.aead.Seal(plain[:0], s.nextNonce(), plain, nil) }

func (s *sealer) open(sealed []byte) ([]byte, error) {
	return s.aead.Open(sealed[:0], s.nextNonce(), sealed, nil)
}
