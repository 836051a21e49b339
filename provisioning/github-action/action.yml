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
    description: A mayfly .deb to use. Without one, and with no mayfly on PATH, one is built.
    default: ""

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

    - id: program
      if: inputs.cache == 'true' && steps.plan.outputs.builds == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}

    - id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" install'
      env:
        PACKAGE: ${{ inputs.package }}

    - if: inputs.cache == 'true' && steps.install.outputs.built == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.plan.outputs.program-folder }}
        key: ${{ steps.plan.outputs.program-key }}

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
        key: ${{ steps.plan.outputs.snapshot-prefix }}${{ steps.start.outputs.contents }}
