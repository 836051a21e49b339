# Builds every package for both processors when a version is tagged, and attaches them to a release.
# PyPI, npm and an image registry get them too, each once the repository has its variable.
name: release
on:
  push:
    tags: ["v*.*.*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: The tag is the version
        run: grep -qF "project(mayfly VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      # The Arm image's Debian packages run their set-up scripts.
      - uses: docker/setup-qemu-action@v3
        with:
          platforms: arm64
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Build and try the packages on Debian 12
        run: |
          docker run --rm --privileged --volume "$PWD:/mayfly" --workdir /mayfly \
            --volume "$RUNNER_TEMP/bin/micromamba:/usr/local/bin/micromamba:ro" debian:12 bash -ec '
              provisioning/install-packages ca-certificates
              provisioning/package
              provisioning/package --arch aarch64
              tests/packaging/new-user'
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: |
          sha256sum -- * >"$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." \
            ./* "$RUNNER_TEMP/SHA256SUMS"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  pypi:
    needs: release
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    needs: release
    if: vars.NPM_REGISTRY != ''
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          registry-url: ${{ vars.NPM_REGISTRY }}
      # The programs go first, so that the client depends only on names that are ours.
      - run: |
          for file in ./mayfly-postgres-linux-*.tgz; do npm publish "$file"; done
          tar --extract --file ./mayfly-postgres-[0-9]*.tgz
          cd package
          npm pkg set optionalDependencies.mayfly-postgres-linux-{x64,arm64}="${GITHUB_REF_NAME#v}"
          npm publish
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}

  image:
    needs: release
    if: vars.IMAGE_NAME != ''
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: |
          podman login --username "$IMAGE_USER" --password-stdin "${IMAGE_NAME%%/*}" <<<"$IMAGE_TOKEN"
          podman manifest create both
          for file in mayfly-*-oci*.tar; do podman manifest add both "oci-archive:$file"; done
          podman manifest push --all both "docker://$IMAGE_NAME:${GITHUB_REF_NAME#v}"
        env:
          IMAGE_NAME: ${{ vars.IMAGE_NAME }}
          IMAGE_USER: ${{ secrets.IMAGE_USER }}
          IMAGE_TOKEN: ${{ secrets.IMAGE_TOKEN }}
