#!/usr/bin/env bash
# Makes the certificates, tokens and database password that the manifests need, as a kustomization.
# Usage: deploy/make-secrets.sh NEW_FOLDER [PUBLIC_HOST_NAME...]; then kubectl apply -k NEW_FOLDER
set -euo pipefail
folder=${1:?name a new folder for the secrets}
shift
umask 077
mkdir "$folder"
cd "$folder"

key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)

authority() {
  openssl req -x509 "${key[@]}" -days 3650 -subj "/CN=claimsieve $1" -addext keyUsage=critical,keyCertSign \
    -keyout "$1-ca.key" -out "$1-ca.crt" 2>/dev/null
}

# A certificate is for servers or for clients, never both, so an inner service cannot call another.
certificate() {
  local name=$1 signer=$2 use=$3 names
  names=$(printf 'DNS:%s,' "${@:4}")
  [[ $name == gateway ]] && names+=IP:127.0.0.1
  openssl req "${key[@]}" -subj "/CN=$4" -keyout "$name.key" 2>/dev/null |
    openssl x509 -req -days 825 -CA "$signer-ca.crt" -CAkey "$signer-ca.key" -set_serial "0x$(openssl rand -hex 12)" \
      -extfile <(printf 'extendedKeyUsage=%s\nsubjectAltName=%s\nauthorityKeyIdentifier=keyid\n' "$use" "${names%,}") \
      -out "$name.crt" 2>/dev/null
}

token() {
  local secret
  secret=cs_$(openssl rand -hex 24)
  printf %s "$secret" > "$1.token"
  printf '[[tokens]]\nname = "%s"\nsha256 = "%s"\nroles = %s\nbanks = %s\n\n' \
    "$1" "$(openssl dgst -sha256 -r "$1.token" | cut -d' ' -f1)" "$2" "$3" >> tokens.toml
}

authority public
authority inner
gateways=(claimsieve-gateway{,-pods}{,.claimsieve,.claimsieve.svc,.claimsieve.svc.cluster.local})
certificate gateway public serverAuth "${gateways[@]}" localhost "$@"
certificate inner inner serverAuth claimsieve-retriever claimsieve-stance claimsieve-postgres
certificate client inner clientAuth claimsieve-gateway
token admin '["classify", "publish"]' '["*"]'
token load-test '["classify"]' '["default"]'
password=$(openssl rand -hex 24)
printf %s "$password" > password
printf 'postgresql://claimsieve:%s@claimsieve-postgres/claimsieve?sslmode=verify-full&sslrootcert=/etc/claimsieve/tls/ca.crt' \
  "$password" > url

cat > namespace.yaml <<END
apiVersion: v1
kind: Namespace
metadata:
  name: claimsieve
END
cat > kustomization.yaml <<END
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimsieve
resources: [namespace.yaml]
generatorOptions:
  disableNameSuffixHash: true
secretGenerator:
  - {name: claimsieve-tokens, files: [tokens.toml]}
  - {name: claimsieve-gateway-tls, files: [tls.crt=gateway.crt, tls.key=gateway.key]}
  - {name: claimsieve-inner-tls, files: [tls.crt=inner.crt, tls.key=inner.key, ca.crt=inner-ca.crt]}
  - {name: claimsieve-client-tls, files: [tls.crt=client.crt, tls.key=client.key, ca.crt=inner-ca.crt]}
  - {name: claimsieve-database, files: [password, url]}
  - {name: claimsieve-load-test, files: [token=load-test.token, ca.crt=public-ca.crt]}
END
echo "Clients need $folder/public-ca.crt and a token, such as $folder/admin.token." >&2
