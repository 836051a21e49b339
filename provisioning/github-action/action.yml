name: mayfly
description: Start a real, seeded, throwaway PostgreSQL for the steps that follow
branding:
  icon: database
  color: green

inputs:
  options:
    description: Options of `mayfly start`, quoted as in a shell. Nothing in them is expanded.
    default: ""
  name:
    description: The server's name, for a job that starts several.
    default: default
  working-directory:
    description: Where mayfly.yaml and the paths in the options are found.
    default: .
  cache:
    description: Whether to keep the snapshots and the built program in the CI cache.
    default: "true"
  package:
    description: A mayfly .tar.gz or .deb to use, in place of one that is found, downloaded or built.
    default: ""
  install:
    description: What `mayfly install` gets first, such as "17 pgvector"; true for what mayfly.yaml names.
    default: "false"

outputs:
  cache:
    description: "Whether the snapshot was found: hit, miss or off."
    value: ${{ steps.start.outputs.cache }}

# Inputs reach the scripts as variables, never as part of their text.
runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" plan'
      env:
        OPTIONS: ${{ inputs.options }}
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.working-directory }}
        PACKAGE: ${{ inputs.package }}
        INSTALL: ${{ inputs.install }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    - id: program
      if: inputs.cache == 'true' && steps.plan.outputs.builds == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}

    - id: build
      if: steps.plan.outputs.builds == 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" build'

    - if: inputs.cache == 'true' && steps.build.outputs.built == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}

    - id: provide
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" provide'
      env:
        FOLDER: ${{ inputs.working-directory }}
        PACKAGE: ${{ inputs.package }}
        INSTALL: ${{ inputs.install }}

    - if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.plan.outputs.snapshot-folder }}
        key: ${{ steps.plan.outputs.snapshot-prefix }}
        restore-keys: ${{ steps.plan.outputs.snapshot-prefix }}

    - id: start
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" start'
      working-directory: ${{ inputs.working-directory }}
      env:
        OPTIONS: ${{ inputs.options }}
        NAME: ${{ inputs.name }}
        SNAPSHOTS: ${{ steps.plan.outputs.snapshot-folder }}

    # Saved at once, so that other jobs find it even if this one's tests fail.
    - if: inputs.cache == 'true' && steps.start.outputs.cache == 'miss'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.plan.outputs.snapshot-folder }}
        key: ${{ steps.plan.outputs.snapshot-prefix }}${{ steps.start.outputs.entry }}
