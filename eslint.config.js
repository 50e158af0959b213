import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    // Debian 12 has Node 18.
    languageOptions: { ecmaVersion: 2023, globals: globals.nodeBuiltin },
    rules: {
      eqeqeq: 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
];
